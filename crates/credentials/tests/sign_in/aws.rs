use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use plumb_credentials::{Aws, AwsOptions, Environment};
use plumb_net::{Call, Method};
use plumb_testkit::json;
use plumb_testkit::services::{Message, Moto};

use crate::{Machine, ok};

const KEYS: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", "FROMENV"), ("AWS_SECRET_ACCESS_KEY", "quince")];

async fn client(environment: &Environment, options: &[(&str, &str)]) -> Aws {
    let mut parsed = AwsOptions::default();
    options.iter().for_each(|(name, value)| assert!(parsed.set(name, value).unwrap()));
    Aws::new(environment, parsed).await.unwrap()
}

async fn signed(aws: &Aws) -> Result<Call, String> {
    let call = Call::new(Method::POST, aws.endpoint("sts", "us-east-1").unwrap())
        .form(&[("Action", "GetCallerIdentity")]);
    aws.sign("sts", "us-east-1", call).await.map_err(|error| error.to_string())
}

/// The ID of the key that signs, or the error.
async fn signer(aws: &Aws) -> String {
    let id = |call: Call| {
        call.headers()["authorization"]
            .to_str()
            .unwrap()
            .split(['=', '/'])
            .nth(1)
            .unwrap()
            .to_owned()
    };
    signed(aws).await.map_or_else(|error| error, id)
}

#[tokio::test]
async fn a_urls_profile_wins_over_the_environment_and_that_over_the_files() {
    let machine = Machine::new(|_, _| Message::reply(404, ""));
    let keys = "[default]\r\naws_access_key_id = DEFAULT\r\naws_secret_access_key = s\r\n[work]\r\nAWS_ACCESS_KEY_ID = \"WORK\" # since May\r\naws_secret_access_key = s\r\n";
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(keys.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    machine.file(".aws/credentials", utf16);
    let helper = machine.files.bin().join("helper");
    machine.files.write_script(
        &helper,
        "#!/bin/sh\necho '{\"Version\":1,\"AccessKeyId\":\"'$1'\",\"SecretAccessKey\":\"s\"}'",
    );
    machine.file(".aws/config", "\u{feff}[profile work]\nregion = eu-north-1\n[profile helped]\ncredential_process = helper HELPED\n");
    let work = ("AWS_PROFILE", "work");
    for (variables, options, expected) in [
        (&[][..], &[][..], "DEFAULT"),
        (&[work], &[], "WORK"),
        (&[work, KEYS[0], KEYS[1]], &[], "FROMENV"),
        (&KEYS, &[("profile", "work")], "WORK"),
        (&[("AWS_PROFILE", "helped")], &[], "HELPED"),
    ] {
        assert_eq!(signer(&client(&machine.environment(variables), options).await).await, expected);
    }
    assert_eq!(client(&machine.environment(&[work]), &[]).await.region(), Some("eu-north-1"));
    let mistyped =
        signer(&client(&machine.environment(&[("AWS_PROFILE", "wrok")]), &[]).await).await;
    assert!(mistyped.contains("no profile `wrok`"), "{mistyped}");
    assert_eq!(machine.requests(), 0, "it fell through to the machine's role");
}

#[tokio::test]
async fn roles_are_assumed_from_a_url_a_chain_of_profiles_or_a_web_identity() {
    let (machine, moto) = (Machine::new(|_, _| Message::reply(404, "")), Moto::start());
    let (role, token) =
        (|name| format!("arn:aws:iam::123456789012:role/{name}"), machine.file("token", "a.b.c\n"));
    machine.file(
        ".aws/config",
        format!(
            "[profile inner]\nrole_arn = {}\ncredential_source = Environment\n\
             [profile outer]\nrole_arn = {}\nsource_profile = inner\nrole_session_name = ada\n\
             [profile web]\nrole_arn = {}\nweb_identity_token_file = {token}\n\
             [profile circle]\nrole_arn = {0}\nsource_profile = circle\n",
            role("inner"),
            role("outer"),
            role("web")
        ),
    );
    let (url, pod, given) = (moto.url(), role("pod"), role("given"));
    let web = [("AWS_WEB_IDENTITY_TOKEN_FILE", &*token), ("AWS_ROLE_ARN", &pod)];
    for (variables, option, expected) in [
        (KEYS, ("role", &*given), "assumed-role/given/plumb"),
        (KEYS, ("profile", "outer"), "assumed-role/outer/ada"),
        (KEYS, ("profile", "web"), "assumed-role/web/plumb"),
        (web, ("region", "us-east-1"), "assumed-role/pod/plumb"),
        (KEYS, ("profile", "circle"), "leads in a circle"),
    ] {
        let environment =
            machine.environment(&[variables[0], variables[1], ("AWS_ENDPOINT_URL_STS", &url)]);
        let identity = match signed(&client(&environment, &[option]).await).await {
            Ok(call) => String::from_utf8_lossy(&call.send().await.unwrap().body).into_owned(),
            Err(error) => error,
        };
        assert!(identity.contains(expected), "{identity}");
    }
}

#[tokio::test]
async fn a_single_sign_on_is_exchanged_for_keys_until_it_expires() {
    let keys = json!({"accessKeyId": "SSO", "secretAccessKey": "s", "sessionToken": "t", "expiration": 4_000_000_000_000_u64});
    let machine = Machine::new(move |_, _| ok(json!({"roleCredentials": keys})));
    machine.file(".aws/config", "[default]\nsso_session = team\nsso_account_id = 12\nsso_role_name = Admin\n[sso-session team]\nsso_region = eu-west-1\nsso_start_url = https://team.invalid/start\n");
    let cache =
        format!(".aws/sso/cache/{}.json", hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, b"team")));
    // With no refresh token, nothing is asked of the provider of identities.
    let sign_in = |until| {
        machine.file(&cache, json!({"accessToken": "quince", "expiresAt": until}).to_string())
    };
    sign_in("2020-01-01T00:00:00Z");
    let aws = client(&machine.environment(&[]), &[]).await;
    let refusal = signer(&aws).await;
    assert!(
        refusal.contains("aws sso login --profile default") && machine.requests() == 0,
        "{refusal}"
    );

    sign_in("2099-01-01T00:00:00Z");
    assert_eq!(signer(&aws).await, "SSO");
    assert_eq!(machine.last().target(), "/federation/credentials?role_name=Admin&account_id=12");
    assert_eq!(machine.last().header("x-amz-sso_bearer_token"), Some("quince"));
}

#[tokio::test]
async fn the_keys_of_an_instance_or_a_container_are_renewed_as_they_expire() {
    let machine = Machine::new(|request, count| {
        let keys = |id: &str, seconds| {
            let end = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
            ok(
                json!({"Code": "Success", "AccessKeyId": format!("{id}{count}"), "SecretAccessKey": "s", "Token": "t", "Expiration": end.to_string()}),
            )
        };
        match (request.method(), request.target(), request.header("x-aws-ec2-metadata-token")) {
            ("PUT", "/latest/api/token", None) => Message::reply(200, "session"),
            ("GET", "/latest/meta-data/iam/security-credentials/", Some("session")) => {
                Message::reply(200, "role")
            }
            ("GET", "/latest/meta-data/iam/security-credentials/role", Some("session")) => {
                keys("EC2-", if count < 3 { 59 } else { 3600 })
            }
            ("GET", "/task", _) if request.header("authorization") == Some("pass") => {
                keys("TASK-", 3600)
            }
            _ => Message::reply(401, ""),
        }
    });
    let aws = client(&machine.environment(&[]), &[]).await;
    assert_eq!(
        [signer(&aws).await, signer(&aws).await, signer(&aws).await],
        ["EC2-2", "EC2-5", "EC2-5"]
    );
    assert_eq!(signed(&aws).await.unwrap().headers()["x-amz-security-token"], "t");

    let task = format!("{}/task", machine.url());
    let container = [
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &*task),
        ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pass"),
    ];
    assert_eq!(signer(&client(&machine.environment(&container), &[]).await).await, "TASK-6");
    let none =
        signer(&client(&machine.environment(&[("AWS_EC2_METADATA_DISABLED", "true")]), &[]).await)
            .await;
    assert!(none.contains("there are no credentials") && machine.requests() == 7, "{none}");
}

#[tokio::test]
async fn a_region_cannot_name_another_host() {
    let aws = client(&Environment::default(), &[]).await;
    let error = aws.endpoint("kms", "elsewhere.invalid/").unwrap_err().to_string();
    assert!(error.contains("is not the name of an AWS region"), "{error}");
}

#[tokio::test]
async fn a_shared_file_is_refused_by_its_length() {
    let machine = Machine::new(|_, _| Message::reply(404, ""));
    let path = machine.file(".aws/credentials", "");
    std::fs::File::create(&path).unwrap().set_len((128 << 20) + 1).unwrap();
    let error = plumb_credentials::read_text(path).unwrap_err().to_string();
    assert!(error.contains("larger than 128 MiB"), "{error}");
}

#[test]
fn fuzzed_shared_files_are_read_or_refused_unquoted() {
    let machine = Machine::new(|_, _| Message::reply(404, ""));
    let (environment, runtime) =
        (machine.environment(&[]), tokio::runtime::Runtime::new().unwrap());
    let sample = "; é\r\n[default]\r\nRegion = 'eu-west-1' # a\ns3 =\n  b = c\n[profile d]\naws_secret_access_key = \"quince\"\n";
    plumb_fuzz::bytes(500, &[sample], |bytes| {
        machine.file(".aws/config", bytes);
        let read = runtime.block_on(Aws::new(&environment, AwsOptions::default()));
        let told = read.as_ref().err().map(ToString::to_string).unwrap_or_default();
        assert!(
            !told.contains("quince") || told.contains("not the name of an AWS region"),
            "{told}"
        );
        read.is_ok()
    });
}
