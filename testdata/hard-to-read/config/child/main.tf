variable "new" { type = bool }

resource "terraform_data" "inner" {
  triggers_replace = var.new ? "b" : "a"
}
