# planned.json has what Terraform 1.15.5 planned for each. An end-to-end test holds it to that.

locals {
  template = "hello $${name}"
}

resource "terraform_data" "e01" {
  input = 1 + 2 * 3 - 4 / 8
}

resource "terraform_data" "e02" {
  input = 0.1 + 0.2
}

resource "terraform_data" "e03" {
  input = 7 % 3 + -7 % 3
}

resource "terraform_data" "e04" {
  input = 123456789012345678901234567890 + 1
}

resource "terraform_data" "e05" {
  input = "1" + 2
}

resource "terraform_data" "e06" {
  input = 1 == "1"
}

resource "terraform_data" "e07" {
  input = [1, 2] == tolist([1, 2])
}

resource "terraform_data" "e08" {
  input = !true || 2 >= 2 && 1 < 0
}

resource "terraform_data" "e09" {
  input = true ? 1 : "a"
}

resource "terraform_data" "e10" {
  input = false ? [] : ["a"]
}

resource "terraform_data" "e11" {
  input = true ? { a = 1 } : { b = "x" }
}

resource "terraform_data" "e12" {
  input = "a${1 + 1}b${true}"
}

resource "terraform_data" "e13" {
  input = "%{ for i, x in ["a", "b"] ~} ${i}=${x} %{ endfor }"
}

resource "terraform_data" "e14" {
  input = "%{ if 1 > 2 }yes%{ else }no%{ endif }"
}

resource "terraform_data" "e15" {
  input = "$${kept} \u00e9\t"
}

resource "terraform_data" "e16" {
  input = { v = "first", v = "last" }.v
}

resource "terraform_data" "e17" {
  input = [for x in [1, 2, 3] : x * 2 if x != 2]
}

resource "terraform_data" "e18" {
  input = { for k, v in { a = 1, b = 2 } : upper(k) => v + 1 }
}

resource "terraform_data" "e19" {
  input = { for x in ["ab", "ac", "b"] : substr(x, 0, 1) => x... }
}

resource "terraform_data" "e20" {
  input = [for k, v in toset(["b", "a"]) : "${k}${v}"]
}

resource "terraform_data" "e21" {
  input = [{ a = [1] }, { a = [2] }][*].a[0]
}

resource "terraform_data" "e22" {
  input = [{ a = [1] }, { a = [2] }].*.a[0]
}

resource "terraform_data" "e23" {
  input = null[*]
}

resource "terraform_data" "e24" {
  input = "one"[*]
}

resource "terraform_data" "e25" {
  input = merge([{ a = 1 }, { a = 2, b = 3 }]...)
}

resource "terraform_data" "e26" {
  input = merge({ a = 1 }, null)
}

resource "terraform_data" "e27" {
  input = try({ a = 1 }.b, [][0], "fallback")
}

resource "terraform_data" "e28" {
  input = [can([][0]), can(1)]
}

resource "terraform_data" "e29" {
  input = [abs(-1.5), ceil(1.2), floor(-1.2), signum(-3), max(1, 5), min(2, 3), pow(2, 10), log(8, 2), parseint("ff", 16), sum([1, 2.5])]
}

resource "terraform_data" "e30" {
  input = [alltrue([]), anytrue([false, "true"]), contains(["a"], "a"), startswith("abc", "a"), endswith("abc", "b"), strcontains("abc", "bc")]
}

resource "terraform_data" "e31" {
  input = [base64encode("é"), base64decode("YQ=="), urlencode("a b&c/é"), textencodebase64("a", "UTF-16LE"), textdecodebase64("YQA=", "UTF-16LE")]
}

resource "terraform_data" "e32" {
  input = [md5("a"), sha1("a"), sha256("a"), sha512("a"), base64sha256("a"), base64sha512("a")]
}

resource "terraform_data" "e33" {
  input = uuidv5("dns", "example.com")
}

resource "terraform_data" "e34" {
  input = [basename("a/b.txt"), dirname("a/b/c"), pathexpand("a/b"), basename(abspath("a/b"))]
}

resource "terraform_data" "e35" {
  input = [chomp("a\r\n"), lower("AÉ"), upper("aé"), title("ab cd-ef"), strrev("abc"), trimspace(" a "), indent(2, "a\nb")]
}

resource "terraform_data" "e36" {
  input = [trim("?a!", "!?"), trimprefix("abc", "a"), trimsuffix("abc", "c"), substr("héllo", 1, -1), length("héllo")]
}

resource "terraform_data" "e37" {
  input = [replace("a.b", ".", "-"), replace("a1b22", "/([0-9]+)/", "<$1>"), join("-", ["a"], ["b"])]
}

resource "terraform_data" "e38" {
  input = split(",", "a,,b")
}

resource "terraform_data" "e39" {
  input = regex("(?P<a>[a-z]+)(?P<n>[0-9]+)", "ab12")
}

resource "terraform_data" "e40" {
  input = regexall("([a-z])([0-9])", "a1b2")
}

resource "terraform_data" "e41" {
  input = format("%s-%03d %.2f %q %v %-4s| %x %t %%", "a", 7, 1.004, "q", [1], "b", 255, true)
}

resource "terraform_data" "e42" {
  input = formatlist("%s=%s", ["a", "b"], "x")
}

resource "terraform_data" "e43" {
  input = [formatdate("DD MMM YYYY hh:mm ZZZ", "2026-01-02T03:04:05Z"), timeadd("2026-01-02T03:04:05Z", "-36h"), timecmp("2026-01-02T03:00:00Z", "2026-01-02T04:00:00+01:00")]
}

resource "terraform_data" "e44" {
  input = [cidrhost("10.0.0.0/24", -2), cidrnetmask("10.0.0.0/20"), cidrsubnet("10.0.0.0/16", 4, 3), cidrsubnet("fd00::/56", 8, 17)]
}

resource "terraform_data" "e45" {
  input = cidrsubnets("10.1.0.0/16", 4, 4, 8, 4)
}

resource "terraform_data" "e46" {
  input = chunklist([1, 2, 3], 2)
}

resource "terraform_data" "e47" {
  input = [coalesce("", null, "b"), element(["a", "b"], 3), index(["a", "b"], "b"), lookup({ a = 1 }, "b", 2), one([]), one(["x"])]
}

resource "terraform_data" "e48" {
  input = coalescelist([], ["a"])
}

resource "terraform_data" "e49" {
  input = compact(["a", "", null])
}

resource "terraform_data" "e50" {
  input = concat(["a"], [1], [])
}

resource "terraform_data" "e51" {
  input = distinct(["b", "a", "b"])
}

resource "terraform_data" "e52" {
  input = flatten([["a", ["b"]], [], "c"])
}

resource "terraform_data" "e53" {
  input = [keys({ b = 1, a = 2 }), values({ b = 1, a = 2 }), reverse([1, 2]), sort(["10", "9"]), slice([1, 2, 3], 1, 2), range(1, 7, 2)]
}

resource "terraform_data" "e54" {
  input = matchkeys(["i", "j"], ["a", "b"], ["b"])
}

resource "terraform_data" "e55" {
  input = [setunion(["b"], ["a"]), setintersection([1, 2], [2, 3]), setsubtract(["a", "b"], ["a"]), toset([10, 9, 10])]
}

resource "terraform_data" "e56" {
  input = setproduct(["a", "b"], [1, 2])
}

resource "terraform_data" "e57" {
  input = transpose({ a = ["x", "y"], b = ["x"] })
}

resource "terraform_data" "e58" {
  input = zipmap(["a", "b"], [1, "x"])
}

resource "terraform_data" "e59" {
  input = [tobool("true"), tonumber("1.50"), tostring(1e3), tolist([1, "a"]), tomap({ a = 1, b = true, c = "x" })]
}

resource "terraform_data" "e60" {
  input = jsonencode({ b = [1, null], a = "<é>" })
}

resource "terraform_data" "e61" {
  input = jsondecode("{\"a\": [1.10, true]}")
}

resource "terraform_data" "e62" {
  input = yamlencode({ b = [1, { c = null }], a = "x" })
}

resource "terraform_data" "e63" {
  input = yamldecode("a: &x [1, yes, '2']\nb: *x\n")
}

resource "terraform_data" "e64" {
  input = csvdecode("a,b\n1,\"x,y\"\n")
}

resource "terraform_data" "e65" {
  input = [nonsensitive(sensitive("a")), issensitive("a"), ephemeralasnull("a")]
}

resource "terraform_data" "e66" {
  input = [file("note.txt"), base64decode(filebase64("note.txt")), fileexists("none.txt"), templatefile("note.txt", { name = "b" })]
}

resource "terraform_data" "e67" {
  input = [filemd5("note.txt"), filesha1("note.txt"), filesha256("note.txt"), filesha512("note.txt"), filebase64sha256("note.txt"), filebase64sha512("note.txt")]
}

resource "terraform_data" "e68" {
  input = fileset(".", "*.txt")
}

resource "terraform_data" "e69" {
  input = templatestring(local.template, { name = "b" })
}

resource "terraform_data" "e70" {
  input = [path.module, path.root, terraform.workspace]
}
