terraform {
  required_providers {
    local  = { source = "registry.terraform.io/hashicorp/local" }
    random = { source = "registry.terraform.io/hashicorp/random" }
  }
}

variable "name" {}
variable "site" {}

resource "random_uuid" "stamp" {}

resource "local_file" "text" {
  filename = "page-${var.name}.txt"
  content  = "${var.site} ${random_uuid.stamp.result}"
}
