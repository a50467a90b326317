//! A connection's settings, from the URL, the `PG*` variables and the password file.

use std::path::PathBuf;
use std::time::Duration;

use plumb_credentials::{Environment, read_text};
use plumb_diag::Diagnostic;
use tokio_postgres::Config;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};

use super::tls::Tls;
use crate::address::{Address, decoded};

/// Pulumi's driver hands any option that it does not know to the server. We take these.
const SERVER_SETTINGS: [&str; 4] = ["search_path", "statement_timeout", "lock_timeout", "timezone"];

pub(super) fn connection(
    address: &mut Address,
    environment: &Environment,
) -> Result<(Config, Tls), Diagnostic> {
    let (url, path) = (address.url.clone(), address.path());
    let mut setting = |option, in_url: Option<String>, variable| {
        let given = address.take(option).or(in_url.filter(|value| !value.is_empty()));
        given.or(environment.get(variable).map(String::from))
    };
    let host = url.host_str().map(|host| decoded(host.trim_matches(['[', ']'])));
    let hosts = setting("host", host, "PGHOST").unwrap_or_else(|| "localhost".into());
    let port = setting("port", url.port().map(|port| port.to_string()), "PGPORT")
        .unwrap_or_else(|| "5432".into());
    let user = setting("user", Some(decoded(url.username())), "PGUSER")
        .or(environment.get("USER").map(String::from));
    let user = user.ok_or_else(|| {
        Diagnostic::error("the backend URL names no user").with_hint("add one, or set PGUSER")
    })?;
    let database = setting("dbname", Some(path), "PGDATABASE").unwrap_or_else(|| user.clone());
    let password = setting("password", url.password().map(decoded), "PGPASSWORD");
    let mut option = |name, variable| setting(name, None, variable);
    let password_file = option("passfile", "PGPASSFILE").map(PathBuf::from);
    let password_file =
        password_file.or_else(|| environment.home().map(|home| home.join(".pgpass")));
    let password = password
        .or_else(|| from_file(&read_text(password_file?).ok()?, [&hosts, &port, &database, &user]));

    let mut config = Config::new();
    config
        .user(&user)
        .dbname(&database)
        .port(port.parse().map_err(|_| must_be("port", "a port's number"))?);
    hosts.split(',').for_each(|host| _ = config.host(host));
    for address in option("hostaddr", "PGHOSTADDR").iter().flat_map(|list| list.split(',')) {
        config.hostaddr(address.parse().map_err(|_| must_be("hostaddr", "an IP address"))?);
    }
    password.into_iter().for_each(|password| _ = config.password(password));
    let name = option("application_name", "PGAPPNAME").or(option("fallback_application_name", ""));
    config
        .application_name(name.as_deref().unwrap_or("plumb"))
        .keepalives_idle(Duration::from_secs(30));
    if let Some(seconds) = option("connect_timeout", "PGCONNECT_TIMEOUT") {
        let seconds =
            seconds.parse().map_err(|_| must_be("connect_timeout", "a number of seconds"))?;
        (seconds > 0).then(|| config.connect_timeout(Duration::from_secs(seconds)));
    }
    // A standby lags, and would show neither the latest state nor who holds a lock.
    match option("target_session_attrs", "PGTARGETSESSIONATTRS").as_deref() {
        None | Some("any") => {}
        Some("read-write" | "primary") => {
            _ = config.target_session_attrs(TargetSessionAttrs::ReadWrite)
        }
        Some(_) => return Err(must_be("target_session_attrs", "any, read-write or primary")),
    }
    let mut switches = Vec::from_iter(option("options", "PGOPTIONS"));
    for name in SERVER_SETTINGS {
        let value = option(name, "")
            .map(|value| value.replace('\\', "\\\\").replace(char::is_whitespace, "\\ "));
        switches.extend(value.map(|value| format!("-c {name}={value}")));
    }
    if !switches.is_empty() {
        config.options(switches.join(" "));
    }

    let mode = option("sslmode", "PGSSLMODE").unwrap_or_else(|| "require".into());
    config.ssl_mode(match &*mode {
        _ if hosts.starts_with('/') => SslMode::Disable,
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => {
            return Err(must_be(
                "sslmode",
                "disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    });
    let mut file = |name, variable, usual: &str| {
        let usual = || {
            environment
                .home()
                .map(|home| home.join(".postgresql").join(usual))
                .filter(|path| path.exists())
        };
        option(name, variable).map(PathBuf::from).or_else(usual)
    };
    let tls = Tls {
        authorities: file("sslrootcert", "PGSSLROOTCERT", "root.crt"),
        certificate: file("sslcert", "PGSSLCERT", "postgresql.crt"),
        key: file("sslkey", "PGSSLKEY", "postgresql.key"),
        mode,
    };
    Ok((config, tls))
}

fn must_be(option: &str, expected: &str) -> Diagnostic {
    Diagnostic::error(format!("the option `{option}` must be {expected}"))
}

/// Its lines are `host:port:database:user:password`, with `*` for any and `\` as the escape.
fn from_file(text: &str, wanted: [&str; 4]) -> Option<String> {
    text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (mut fields, mut characters) = (vec![String::new()], line.chars());
        while let Some(character) = characters.next() {
            match character {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.extend(characters.next()),
                other => fields.last_mut()?.push(other),
            }
        }
        let matches =
            fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_line_of_a_password_file_counts() {
        let text = "#*:*:*:*:comment\r\ndb:5432:*:bob:his\r\nshort:line\r\n*:5432:state:ada:a\\:b\\\\\r\n*:*:*:*:any";
        assert_eq!(from_file(text, ["db", "5432", "state", "ada"]).unwrap(), "a:b\\");
        assert_eq!(from_file(text, ["db", "1", "state", "ada"]).unwrap(), "any");
    }

    #[test]
    fn fuzzed_password_files_are_read_or_passed_over() {
        plumb_fuzz::text(3000, &["#a\r\nh:1:*:bob:his\n*:1:d:ada:a\\:b\\\\"], |text| {
            from_file(text, ["h", "1", "d", "ada"])
                .inspect(|it| assert!(!it.contains('\n')))
                .is_some()
        });
    }
}
