//! Where a storage account is, and how requests to it are authorized.

use std::collections::BTreeMap;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plumb_credentials::{Azure, Environment};
use plumb_diag::Diagnostic;
use plumb_net::{Call, Url};

use crate::address::Address;
use crate::driver::Outcome;

const SCOPE: &str = "https://storage.azure.com/.default";

pub(super) struct Account {
    /// With the shared access signature, if that is what authorizes.
    pub url: Url,
    authority: Authority,
}

enum Authority {
    SharedKey { account: String, key: Box<hmac::Key> },
    Signature,
    Entra(Azure),
}

impl Account {
    /// In Pulumi's order: a key, a shared access signature, a connection string, and then Entra ID.
    pub fn find(address: &mut Address, environment: &Environment) -> Result<Self, Diagnostic> {
        let connection = environment.get("AZURE_STORAGE_CONNECTION_STRING");
        let connection = connection.or(environment.get("AZURE_STORAGEBLOB_CONNECTIONSTRING"));
        let parts = connection.into_iter().flat_map(|text| text.split(';'));
        let parts: BTreeMap<_, _> = parts.filter_map(|part| part.trim().split_once('=')).collect();
        let mut setting = |option, variable, part| {
            let ambient = environment.get(variable).or(parts.get(part).copied());
            address.take(option).or(ambient.map(String::from))
        };
        let account = setting("storage_account", "AZURE_STORAGE_ACCOUNT", "AccountName");
        let protocol = setting("protocol", "AZURE_STORAGE_PROTOCOL", "DefaultEndpointsProtocol");
        let domain =
            address.take("domain").or(environment.get("AZURE_STORAGE_DOMAIN").map(String::from));
        let is_cdn = address.take_flag("cdn")?.unwrap_or(environment.is_on("AZURE_STORAGE_IS_CDN"));
        let is_emulator = address
            .take_flag("localemu")?
            .unwrap_or(environment.is_on("AZURE_STORAGE_IS_LOCAL_EMULATOR"));

        let (mut key, mut signature) =
            (environment.get("AZURE_STORAGE_KEY"), environment.get("AZURE_STORAGE_SAS_TOKEN"));
        let (mut endpoint, mut domain) = (None, domain);
        if key.is_none() && signature.is_none() {
            (key, signature) =
                (parts.get("AccountKey").copied(), parts.get("SharedAccessSignature").copied());
            endpoint = parts.get("BlobEndpoint").map(ToString::to_string);
            domain = domain.or(parts.get("EndpointSuffix").map(|suffix| format!("blob.{suffix}")));
        }
        let name = || {
            let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric());
            account.as_deref().filter(is_name).ok_or_else(|| {
                Diagnostic::error(
                    "the storage account is not known, or its name is not letters and digits",
                )
                .with_hint(
                    "set AZURE_STORAGE_ACCOUNT, or add `?storage_account=` to the backend URL",
                )
            })
        };
        let (protocol, domain) = (
            protocol.as_deref().unwrap_or("https"),
            domain.as_deref().unwrap_or("blob.core.windows.net"),
        );
        let endpoint = match endpoint {
            Some(endpoint) => endpoint,
            None if is_emulator
                || ["127.0.0.1", "localhost"].iter().any(|host| domain.starts_with(host)) =>
            {
                format!("{protocol}://{domain}/{}", name()?)
            }
            None if is_cdn => format!("{protocol}://{domain}"),
            None => format!("{protocol}://{}.{domain}", name()?),
        };
        let mut url = Url::parse(&endpoint)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                Diagnostic::error("the storage account's address is malformed").with_hint(
                    "`protocol` is http or https, and `domain` is like blob.core.windows.net",
                )
            })?;
        let authority = match (key, signature) {
            (Some(key), _) => {
                let key = BASE64_STANDARD
                    .decode(key.trim())
                    .map_err(|_| Diagnostic::error("the storage account's key is not base64"))?;
                Authority::SharedKey {
                    account: name()?.to_owned(),
                    key: hmac::Key::new(hmac::HMAC_SHA256, &key).into(),
                }
            }
            (None, Some(signature)) => {
                url.set_query(Some(signature.trim_start_matches('?')));
                Authority::Signature
            }
            (None, None) => Authority::Entra(Azure::new(environment)),
        };
        Ok(Account { url, authority })
    }

    pub async fn authorize(&self, call: Call) -> Outcome<Call> {
        let value = match &self.authority {
            Authority::Signature => return Ok(call),
            Authority::Entra(azure) => format!("Bearer {}", azure.token(SCOPE).await?),
            Authority::SharedKey { account, key } => {
                let signature = hmac::sign(key, text_to_sign(account, &call).as_bytes());
                format!("SharedKey {account}:{}", BASE64_STANDARD.encode(signature))
            }
        };
        Ok(call.header("authorization", value))
    }

    pub async fn forget(&self) {
        if let Authority::Entra(azure) = &self.authority {
            azure.forget().await;
        }
    }
}

/// The empty lines stand for standard headers that we never send.
fn text_to_sign(account: &str, call: &Call) -> String {
    let headers = call
        .headers()
        .iter()
        .map(|(name, value)| (name.as_str(), value.to_str().unwrap_or_default()));
    let headers: BTreeMap<_, _> = headers.collect();
    let [kind, if_match, if_none_match] = ["content-type", "if-match", "if-none-match"]
        .map(|name| headers.get(name).copied().unwrap_or_default());
    let length =
        Some(call.content().len()).filter(|length| *length > 0).map(|length| length.to_string());
    let (method, length) = (call.method(), length.unwrap_or_default());
    let mut text =
        format!("{method}\n\n\n{length}\n\n{kind}\n\n\n{if_match}\n{if_none_match}\n\n\n");
    let own = headers.iter().filter(|(name, _)| name.starts_with("x-ms-"));
    text.extend(own.map(|(name, value)| format!("{name}:{value}\n")));
    text += &format!("/{account}{}", call.url().path());
    let query: BTreeMap<_, _> = call.url().query_pairs().collect();
    text.extend(query.iter().map(|(name, value)| format!("\n{name}:{value}")));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_variables_decide_where_the_account_is() {
        let (name, string) = ("AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_CONNECTION_STRING");
        for (query, variable, expected) in [
            ("", (name, "a"), "https://a.blob.core.windows.net/"),
            ("storage_account=b&domain=blob.example", (name, "a"), "https://b.blob.example/"),
            ("domain=cdn.example&cdn=true", (name, "a"), "https://cdn.example/"),
            ("domain=emulator:1&localemu=true&protocol=http", (name, "a"), "http://emulator:1/a"),
            (
                "",
                (string, "AccountName=a;AccountKey=aw==;EndpointSuffix=example"),
                "https://a.blob.example/",
            ),
            (
                "",
                (string, "BlobEndpoint=https://own.example;SharedAccessSignature=sv=1&sig=s"),
                "https://own.example/?sv=1&sig=s",
            ),
        ] {
            let mut address = Address::parse(&format!("azblob://c?{query}")).unwrap();
            let account = Account::find(&mut address, &Environment::from_iter([variable])).unwrap();
            assert_eq!(account.url.as_str(), expected);
        }
    }

    #[test]
    fn fuzzed_connection_strings_are_read_or_refused_unquoted() {
        let strings = [
            "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=quince88;EndpointSuffix=example",
            "BlobEndpoint=https://own.example;SharedAccessSignature=sv=1&sig=quince88",
        ];
        plumb_fuzz::text(2000, &strings, |text| {
            let environment = Environment::from_iter([("AZURE_STORAGE_CONNECTION_STRING", text)]);
            let found = Account::find(&mut Address::parse("azblob://c").unwrap(), &environment);
            found.inspect_err(|error| assert!(!error.to_string().contains("quince"))).is_ok()
        });
    }
}
