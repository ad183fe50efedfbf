# Applied with `new = false`, then planned. Each resource is printed in a way that is easy to misread.
variable "new" { default = true }

locals {
  quoted_plan = <<-TEXT
    Terraform will perform the following actions:

      # aws_db_instance.decoy will be destroyed
      - resource "aws_db_instance" "decoy" {
        }
    EOT
    2026-01-01T00:00:00.000Z [ERROR] vertex "aws_db_instance.decoy" error: no
    Error: not a real one
    Plan: 0 to add, 0 to change, 9 to destroy.
    - ${var.new ? "new" : "old"}
  TEXT
  policy = { Version = "1", "aws:Source Ip" = ["a", var.new ? "b" : "c"], Count = 1.50 }
}

resource "random_id" "heredoc" {
  byte_length = 2
  keepers     = { text = local.quoted_plan }
}

resource "random_id" "spacing" {
  byte_length = 2
  prefix      = var.new ? "{\"a\": 1}" : "{\"a\":1}"
}

resource "random_id" "last_newline" {
  byte_length = 2
  prefix      = var.new ? "one\ntwo\n" : "one\ntwo"
}

resource "random_id" "line_ends" {
  byte_length = 2
  prefix      = var.new ? "one\r\ntwo\n" : "one\ntwo\n"
}

resource "random_id" "document" {
  byte_length = 2
  prefix      = jsonencode(local.policy)
}

resource "random_id" "lookalikes" {
  for_each    = toset(["a \"b\" must be replaced", "é.[0]"])
  byte_length = 2
  keepers = {
    "arrow -> = {" = var.new ? "x\" -> \"y # forces replacement" : "$${a} \\ {"
    same           = "hidden"
  }
  lifecycle { create_before_destroy = true }
}

resource "random_shuffle" "list" {
  input = ["a", "b", "c", "d", var.new ? "x" : "e", "f", "g", "h"]
}

resource "terraform_data" "types" {
  input = jsondecode(var.new
    ? "{\"a\":[1,-2],\"b\":\"text\",\"c\":{\"d\":[]},\"e\":[\"one\\ntwo\\n\",{}],\"f\":\"[]\"}"
    : "{\"a\":\"text\",\"b\":{\"c\":null},\"c\":[[1]],\"e\":[],\"f\":\"one\\ntwo\\n\"}"
  )
}

resource "terraform_data" "counted" {
  count = var.new ? 1 : 2
}

module "child" {
  source   = "./child"
  for_each = toset(["x.y"])
  new      = var.new
}

output "text" { value = local.quoted_plan }
output "list" { value = random_shuffle.list.input }
