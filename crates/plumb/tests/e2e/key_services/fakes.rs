//! Stand-ins for Google's and Azure's key services, which have no local server. Each refuses
//! whatever its API reference does not allow.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use plumb_testkit::{HttpServer, Json, Received, Reply, Sandbox, json};

pub const GOOGLE_KEY: &str = "projects/p/locations/global/keyRings/r/cryptoKeys/k";
pub const AZURE_KEY: &str = "team.vault.azure.net/keys/k";
const TOKEN: &str = "Bearer token-for-tests";

/// A ciphertext that only the same `binding` opens, with bytes that the two alphabets spell apart.
pub fn seal(binding: &str, plaintext: &[u8]) -> Vec<u8> {
    [&[0xfb, 0xff, 0xfe], binding.as_bytes()]
        .concat()
        .into_iter()
        .chain(plaintext.iter().map(|byte| !byte))
        .collect()
}

fn open(binding: &str, ciphertext: &[u8]) -> Option<Vec<u8>> {
    Some(ciphertext.strip_prefix(&*seal(binding, &[]))?.iter().map(|byte| !byte).collect())
}

fn refuse(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"error": {"code": status, "message": message}}))
}

/// The body, if the request is signed in, is JSON, and has only these fields.
fn accept(request: &Received, fields: &[&str]) -> Result<Json, Reply> {
    if request.header("authorization") != Some(TOKEN) {
        return Err(refuse(401, "Request had invalid authentication credentials."));
    }
    let body: Json = serde_json::from_slice(&request.body).unwrap_or_default();
    let is_known =
        body.as_object().is_some_and(|body| body.keys().all(|key| fields.contains(&&**key)));
    match is_known && request.header("content-type") == Some("application/json") {
        true => Ok(body),
        false => Err(refuse(400, "Invalid JSON payload received.")),
    }
}

fn google(request: &Received) -> Result<Reply, Reply> {
    let verb = request.path.strip_prefix(&format!("/v1/{GOOGLE_KEY}:"));
    let given = match verb.ok_or_else(|| refuse(404, "CryptoKey not found."))? {
        "encrypt" => "plaintext",
        _ => "ciphertext",
    };
    let body = accept(request, &[given, "additionalAuthenticatedData"])?;
    let binding = body["additionalAuthenticatedData"].as_str().unwrap_or_default();
    let input = BASE64_STANDARD.decode(body[given].as_str().unwrap_or_default());
    let input = input.map_err(|_| refuse(400, "Base64 decoding failed."))?;
    let reply = match verb {
        Some("encrypt") => {
            json!({"name": GOOGLE_KEY, "ciphertext": BASE64_STANDARD.encode(seal(binding, &input))})
        }
        _ => {
            let plaintext =
                open(binding, &input).ok_or_else(|| refuse(400, "Decryption failed."))?;
            json!({"plaintext": BASE64_STANDARD.encode(plaintext)})
        }
    };
    Ok(Reply::json(200, &reply))
}

fn azure(request: &Received) -> Result<Reply, Reply> {
    let rest = request.url.strip_prefix(&format!("https://{AZURE_KEY}/"));
    let verb = rest.and_then(|rest| rest.strip_suffix("?api-version=7.4"));
    let verb = verb.ok_or_else(|| refuse(404, "A key with this name was not found."))?;
    let body = accept(request, &["alg", "value"])?;
    let algorithm =
        body["alg"].as_str().filter(|name| ["RSA-OAEP", "RSA-OAEP-256", "RSA1_5"].contains(name));
    let algorithm = algorithm.ok_or_else(|| refuse(400, "Invalid algorithm."))?;
    let input = BASE64_URL_SAFE_NO_PAD.decode(body["value"].as_str().unwrap_or_default());
    let input = input.map_err(|_| refuse(400, "The value is not base64url."))?;
    let output = match verb {
        "encrypt" => Some(seal(algorithm, &input)),
        _ => open(algorithm, &input),
    };
    let output = output.ok_or_else(|| refuse(400, "The parameter is incorrect."))?;
    let kid = format!("https://{AZURE_KEY}/1");
    Ok(Reply::json(200, &json!({"kid": kid, "value": BASE64_URL_SAFE_NO_PAD.encode(output)})))
}

fn entra(request: &Received) -> Reply {
    let form = String::from_utf8_lossy(&request.body);
    let fields = ["client_secret=pear", "scope=https%3A%2F%2Fvault.azure.net%2F.default"];
    match fields.iter().all(|field| form.split('&').any(|given| given == *field)) {
        true => Reply::json(
            200,
            &json!({"token_type": "Bearer", "expires_in": 3600, "access_token": &TOKEN[7..]}),
        ),
        false => Reply::json(401, &json!({"error": "invalid_client"})),
    }
}

/// Answers for both services and for Azure's sign-in. The very first request is throttled.
pub fn start(sandbox: &mut Sandbox) -> HttpServer {
    let server = HttpServer::start(|request, earlier| match request.header("host") {
        Some("login.microsoftonline.com") => entra(request),
        _ if earlier == 0 => refuse(429, "Quota exceeded."),
        Some("cloudkms.googleapis.com") => google(request).unwrap_or_else(|refusal| refusal),
        _ => azure(request).unwrap_or_else(|refusal| refusal),
    });
    server.stand_in_for(
        sandbox,
        &["cloudkms.googleapis.com", "team.vault.azure.net", "login.microsoftonline.com"],
    );
    sandbox.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", &TOKEN[7..]);
    sandbox
        .set_env("AZURE_TENANT_ID", "t")
        .set_env("AZURE_CLIENT_ID", "c")
        .set_env("AZURE_CLIENT_SECRET", "pear");
    server
}
