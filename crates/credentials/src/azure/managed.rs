//! The managed identity of a virtual machine, an App Service, a container app or Cloud Shell.

use plumb_net::{Call, Method, Url};

use super::resource;
use crate::environment::parse_url;
use crate::oauth::{Token, request_token, token_from};
use crate::{Environment, METADATA_TIMEOUT, Result};

pub(super) async fn token(environment: &Environment, scope: &str) -> Result<Option<Token>> {
    let ask = |mut url: Url, version: &str| {
        let client = environment.get("AZURE_CLIENT_ID").map(|id| ("client_id", id));
        let query = [("api-version", version), ("resource", resource(scope))];
        url.query_pairs_mut().extend_pairs(query).extend_pairs(client);
        Call::new(Method::GET, url).direct()
    };
    if let Some((address, secret)) =
        environment.get("IDENTITY_ENDPOINT").zip(environment.get("IDENTITY_HEADER"))
    {
        let call = ask(parse_url("IDENTITY_ENDPOINT", address)?, "2019-08-01");
        return request_token(call.header("x-identity-header", secret)).await.map(Some);
    }
    if let Some(address) = environment.get("MSI_ENDPOINT") {
        let call = Call::new(Method::POST, parse_url("MSI_ENDPOINT", address)?).direct();
        let call = call.header("metadata", "true").form(&[("resource", resource(scope))]);
        return request_token(call).await.map(Some);
    }
    const OVERRIDE: &str = "AZURE_POD_IDENTITY_AUTHORITY_HOST";
    let host = environment.get(OVERRIDE).unwrap_or("http://169.254.169.254").trim_end_matches('/');
    let address = format!("{host}/metadata/identity/oauth2/token");
    let call = ask(parse_url(OVERRIDE, &address)?, "2018-02-01");
    // Without its header the service refuses at once, whereas a token may take it a while.
    if call.clone().timeout(METADATA_TIMEOUT).send().await.is_err() {
        return Ok(None);
    }
    let answer = call.header("metadata", "true").send().await?;
    match token_from(&address, &answer) {
        // The machine has no identity, or this is another cloud's service.
        Err(error) if !error.transient => Ok(None),
        token => token.map(Some),
    }
}
