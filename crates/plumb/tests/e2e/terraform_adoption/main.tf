terraform {
  required_providers {
    local  = { source = "registry.terraform.io/hashicorp/local" }
    random = { source = "registry.terraform.io/hashicorp/random" }
  }
}

provider "local" {
  alias = "second"
}

variable "token" {
  default   = "tok-$${never}-quince"
  sensitive = true
}

resource "random_pet" "site" {
  length = 2
  lifecycle {
    create_before_destroy = true
  }
}

resource "random_password" "admin" {
  length = 20
}

resource "random_integer" "big" {
  min = 9007199254740993
  max = 9007199254740993
}

resource "random_id" "shard" {
  count       = 2
  byte_length = 8
}

resource "local_file" "shard" {
  count    = 2
  filename = "shard-${count.index}.txt"
  content  = "$${x} costs $5 at ${random_id.shard[count.index].hex}"
}

resource "local_file" "login" {
  provider   = local.second
  filename   = "login.txt"
  content    = "${var.token}:${random_password.admin.result}"
  depends_on = [random_pet.site]
}

resource "local_file" "leak" {
  filename = "leak.txt"
  content  = "copied: ${nonsensitive(var.token)}"
}

resource "local_sensitive_file" "token" {
  filename = "token.txt"
  content  = var.token
}

data "local_file" "shard" {
  filename = local_file.shard[0].filename
}

resource "terraform_data" "note" {
  input = "only Terraform's"
}

module "page" {
  source   = "./page"
  for_each = toset(["a.b", "c"])
  name     = each.key
  site     = random_pet.site.id
}

output "site" {
  value = { name = random_pet.site.id, big = random_integer.big.result }
}

output "password" {
  value     = random_password.admin.result
  sensitive = true
}
