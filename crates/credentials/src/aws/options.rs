//! The options that `s3://` and `awskms://` URLs share.

use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AwsOptions {
    pub region: Option<String>,
    /// Wins over keys in the environment, which `AWS_PROFILE` does not.
    pub profile: Option<String>,
    pub endpoint: Option<String>,
    /// The ARN of a role to assume with whatever credentials are found.
    pub role: Option<String>,
    /// Nothing, such as a bucket's name, is put before the endpoint's host.
    pub hostname_immutable: bool,
    pub anonymous: bool,
    pub dualstack: bool,
    pub fips: bool,
}

impl AwsOptions {
    pub const NAMES: &[&str] = &[
        "anonymous",
        "awssdk",
        "dualstack",
        "endpoint",
        "fips",
        "hostname_immutable",
        "profile",
        "rate_limiter_capacity",
        "region",
        "request_checksum_calculation",
        "response_checksum_validation",
        "role",
    ];

    /// Takes an option of a URL. Returns whether it is among the [names](Self::NAMES).
    pub fn set(&mut self, name: &str, value: &str) -> Result<bool> {
        let text = || Some(value.to_owned()).filter(|value| !value.is_empty());
        let require = |holds: bool, expected: &str| match holds {
            true => Ok(()),
            false => Err(Error::new(format!("the option `{name}` must be {expected}"))),
        };
        match name {
            "region" => self.region = text(),
            "profile" => self.profile = text(),
            "endpoint" => self.endpoint = text(),
            "role" => self.role = require(value.starts_with("arn:"), "an ARN").map(|()| text())?,
            "hostname_immutable" => self.hostname_immutable = parse_flag(name, value)?,
            "anonymous" => self.anonymous = parse_flag(name, value)?,
            "dualstack" => self.dualstack = parse_flag(name, value)?,
            "fips" => self.fips = parse_flag(name, value)?,
            // These tune the Go SDK. We have no retry quota, and sign the hash of every body.
            "awssdk" => {}
            "rate_limiter_capacity" => require(value.parse::<i32>().is_ok(), "a whole number")?,
            "request_checksum_calculation" | "response_checksum_validation" => {
                let is_known = matches!(&*value.to_lowercase(), "when_supported" | "when_required");
                require(is_known, "when_supported or when_required")?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// A URL's option that is true or false, in any spelling that Pulumi takes.
pub fn parse_flag(name: &str, value: &str) -> Result<bool> {
    match value {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err(Error::new(format!("the option `{name}` must be true or false"))),
    }
}
