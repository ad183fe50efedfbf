locals {
  services = yamldecode(file("${path.module}/ports.yaml"))
}

resource "random_integer" "port" {
  for_each = local.services

  min = each.value.first
  max = each.value.first + each.value.spread
}
