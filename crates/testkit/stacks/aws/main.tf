# Thirty resources that moto creates quickly. Pulumi.yaml describes the same ones.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "proxy" {
  type = string
}

provider "aws" {
  http_proxy              = var.proxy
  https_proxy             = var.proxy
  max_retries             = 3
  s3_use_path_style       = true
  skip_metadata_api_check = true
  default_tags {
    tags = { team = "shop" }
  }
}

data "aws_caller_identity" "account" {}

data "aws_availability_zones" "zones" {
  state = "available"
}

data "aws_iam_policy_document" "read_assets" {
  statement {
    actions   = ["s3:GetObject", "s3:ListBucket"]
    resources = [aws_s3_bucket.assets.arn, "${aws_s3_bucket.assets.arn}/*"]
  }
  statement {
    actions   = ["kms:Decrypt"]
    resources = [aws_kms_key.key.arn]
  }
}

resource "aws_vpc" "network" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
  tags                 = { Name = "shop" }
}

resource "aws_subnet" "public" {
  count             = 2
  vpc_id            = aws_vpc.network.id
  cidr_block        = "10.0.${count.index + 1}.0/24"
  availability_zone = data.aws_availability_zones.zones.names[count.index]
}

resource "aws_subnet" "private" {
  for_each          = { a = 0, b = 1 }
  vpc_id            = aws_vpc.network.id
  cidr_block        = "10.0.${each.value + 3}.0/24"
  availability_zone = data.aws_availability_zones.zones.names[each.value]
}

resource "aws_internet_gateway" "gateway" {
  vpc_id = aws_vpc.network.id
}

resource "aws_route_table" "routes" {
  vpc_id = aws_vpc.network.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.gateway.id
  }
}

resource "aws_route_table_association" "routes" {
  count          = 2
  subnet_id      = aws_subnet.public[count.index].id
  route_table_id = aws_route_table.routes.id
}

resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_vpc.network.id
  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["0.0.0.0/0"]
  }
  ingress {
    protocol    = "tcp"
    from_port   = 80
    to_port     = 80
    cidr_blocks = ["0.0.0.0/0"]
    description = "redirects"
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "database" {
  name   = "database"
  vpc_id = aws_vpc.network.id
  ingress {
    protocol        = "tcp"
    from_port       = 5432
    to_port         = 5432
    security_groups = [aws_security_group.web.id]
  }
}

resource "aws_iam_role" "role" {
  name = "shop"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "reader" {
  name   = "read-assets"
  policy = data.aws_iam_policy_document.read_assets.json
}

resource "aws_iam_role_policy_attachment" "attachment" {
  role       = aws_iam_role.role.name
  policy_arn = aws_iam_policy.reader.arn
}

resource "aws_iam_role_policy" "writer" {
  name = "write-orders"
  role = aws_iam_role.role.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["dynamodb:PutItem", "dynamodb:Query"], Resource = aws_dynamodb_table.orders.arn }]
  })
}

resource "aws_iam_instance_profile" "profile" {
  name = "shop"
  role = aws_iam_role.role.name
}

resource "aws_kms_key" "key" {
  description             = "shop"
  deletion_window_in_days = 7
}

resource "aws_kms_alias" "key_alias" {
  name          = "alias/shop"
  target_key_id = aws_kms_key.key.key_id
}

resource "aws_s3_bucket" "assets" {
  bucket        = "assets-${data.aws_caller_identity.account.account_id}"
  force_destroy = true
}

resource "aws_s3_bucket" "logs" {
  bucket = "logs-${data.aws_caller_identity.account.account_id}"
}

resource "aws_s3_bucket_versioning" "versioning" {
  bucket = aws_s3_bucket.logs.bucket
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "encryption" {
  bucket = aws_s3_bucket.logs.bucket
  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm     = "aws:kms"
      kms_master_key_id = aws_kms_key.key.arn
    }
  }
}

resource "aws_s3_bucket_public_access_block" "blocking" {
  bucket             = aws_s3_bucket.assets.bucket
  block_public_acls  = true
  ignore_public_acls = true
}

resource "aws_s3_bucket_policy" "access" {
  bucket = aws_s3_bucket.logs.bucket
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:PutObject", Resource = "${aws_s3_bucket.logs.arn}/*", Principal = { AWS = aws_iam_role.role.arn } }]
  })
}

resource "aws_s3_object" "page" {
  bucket       = aws_s3_bucket.assets.bucket
  key          = "index.html"
  content      = "hello"
  content_type = "text/html"
}

resource "aws_dynamodb_table" "orders" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "customer"
  range_key    = "placed"
  attribute {
    name = "customer"
    type = "S"
  }
  attribute {
    name = "placed"
    type = "N"
  }
}

resource "aws_dynamodb_table" "sessions" {
  name         = "sessions"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "token"
  attribute {
    name = "token"
    type = "S"
  }
  ttl {
    attribute_name = "expires"
    enabled        = true
  }
}

resource "aws_ssm_parameter" "password" {
  name  = "/shop/password"
  type  = "SecureString"
  value = "medlar-and-quince"
}

resource "aws_cloudwatch_log_group" "events" {
  name              = "/shop/events"
  retention_in_days = 14
}

resource "aws_sns_topic" "alerts" {
  name = "alerts"
}

output "vpc" {
  value = aws_vpc.network.id
}

output "bucket" {
  value = aws_s3_bucket.assets.bucket
}
