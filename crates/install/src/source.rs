//! Where a plugin is downloaded from.

use plumb_diag::Diagnostic;
use plumb_net::Url;

use crate::overrides::Overrides;
use crate::plugin::{Kind, Plugin};

pub(crate) const GITHUB_API: &str = "api.github.com";
const PULUMI_RELEASES: &str = "https://get.pulumi.com/releases/plugins";

/// Providers that Pulumi looks for in the `pulumiverse` organization instead of its own.
const PULUMIVERSE: &str = "acme aquasec astra aws-eksa buildkite clickhouse cockroach concourse \
    configcat cpln doppler dynatrace esxi-native exoscale fortios gandi github-credentials \
    googleworkspace grafana harbor hcp heroku ibm matchbox mssql ngrok purrl redpanda scaleway \
    sentry statuscake talos time unifi vercel vra zitadel";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Github(Repository),
    Gitlab {
        host: String,
        project: String,
    },
    /// A folder of archives. It may hold `${NAME}`, `${VERSION}`, `${OS}` and `${ARCH}`.
    Folder(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Repository {
    pub host: String,
    pub owner: String,
    pub name: String,
}

/// The sources to try, in order. There is always at least one.
pub(crate) fn sources(plugin: &Plugin, overrides: &Overrides) -> Result<Vec<Source>, Diagnostic> {
    let in_pulumiverse =
        plugin.kind == Kind::Resource && PULUMIVERSE.split(' ').any(|name| name == plugin.name);
    let owner = if in_pulumiverse { "pulumiverse" } else { "pulumi" };
    let default = format!("github://{GITHUB_API}/{owner}");
    let first = Source::parse(plugin.download_url.as_deref().unwrap_or(&default), plugin)?;
    if let Some(url) = overrides.apply(&first.address()) {
        return Ok(vec![Source::parse(&url, plugin)?]);
    }
    if plugin.download_url.is_some() || in_pulumiverse {
        return Ok(vec![first]);
    }
    let fallback = overrides.apply(PULUMI_RELEASES).unwrap_or_else(|| PULUMI_RELEASES.into());
    Ok(vec![first, Source::parse(&fallback, plugin)?])
}

impl Source {
    fn parse(text: &str, plugin: &Plugin) -> Result<Source, Diagnostic> {
        let invalid = |cause: &str| {
            Diagnostic::error(format!("the download URL of the {plugin} {cause}")).with_hint(
                "use `https://HOST/FOLDER`, `github://API-HOST/OWNER[/REPOSITORY]` \
                 or `gitlab://HOST/PROJECT-ID`",
            )
        };
        let url = Url::parse(text).map_err(|error| invalid(&format!("is not a URL: {error}")))?;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host =
            url.host_str().filter(|host| !host.is_empty()).map(|host| format!("{host}{port}"));
        let parts: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        let github = |host, owner: &str, name| {
            Ok(Source::Github(Repository { host, owner: owner.into(), name }))
        };
        match (url.scheme(), host, parts.as_slice()) {
            ("http" | "https", ..) => Ok(Source::Folder(text.into())),
            ("github", Some(host), [owner]) => github(host, owner, repository_name(plugin)),
            ("github", Some(host), [owner, name]) => github(host, owner, (*name).into()),
            ("gitlab", Some(host), [project]) => {
                Ok(Source::Gitlab { host, project: (*project).into() })
            }
            ("github" | "gitlab", ..) => Err(invalid("has too few or too many parts")),
            (scheme, ..) => Err(invalid(&format!("has the unsupported scheme `{scheme}`"))),
        }
    }

    /// What overrides are matched against.
    fn address(&self) -> String {
        match self {
            Source::Github(Repository { host, owner, name }) => {
                format!("github://{host}/{owner}/{name}")
            }
            Source::Gitlab { host, project } => format!("gitlab://{host}/{project}"),
            Source::Folder(url) => url.clone(),
        }
    }
}

fn repository_name(plugin: &Plugin) -> String {
    let name = plugin.name.as_str();
    match plugin.kind {
        Kind::Converter if !matches!(name, "yaml" | "hcl") => format!("pulumi-converter-{name}"),
        Kind::Tool if !name.starts_with("pulumi-tool-") => format!("pulumi-tool-{name}"),
        _ => format!("pulumi-{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(
        kind: Kind,
        name: &str,
        url: Option<&str>,
        overrides: &str,
    ) -> Result<String, String> {
        let plugin = Plugin { download_url: url.map(Into::into), ..Plugin::new(kind, name, None) };
        let found = sources(&plugin, &Overrides::parse(overrides).unwrap());
        let found = found.map_err(|error| error.message.clone())?;
        Ok(found.iter().map(Source::address).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn default_locations_depend_on_kind_and_name() {
        for (kind, name, expected) in [
            (Kind::Resource, "aws", "pulumi/pulumi-aws"),
            (Kind::Converter, "arm", "pulumi/pulumi-converter-arm"),
            (Kind::Converter, "yaml", "pulumi/pulumi-yaml"),
            (Kind::Tool, "cdk", "pulumi/pulumi-tool-cdk"),
        ] {
            let expected = format!("github://api.github.com/{expected} {PULUMI_RELEASES}");
            assert_eq!(addresses(kind, name, None, ""), Ok(expected));
        }
        let community = addresses(Kind::Resource, "talos", None, "").unwrap();
        assert_eq!(community, "github://api.github.com/pulumiverse/pulumi-talos");
    }

    #[test]
    fn an_override_replaces_all_default_locations_or_only_the_fallback() {
        let with = |overrides| addresses(Kind::Resource, "aws", None, overrides).unwrap();
        assert_eq!(with("/pulumi-aws$=https://mirror"), "https://mirror");
        assert_eq!(
            with("^https://get=https://mirror"),
            "github://api.github.com/pulumi/pulumi-aws https://mirror"
        );
    }

    #[test]
    fn a_malformed_download_url_is_refused() {
        let bad =
            ["github://h", "github:///o", "github://h/a/b/c", "gitlab://h/a/b", "git://h/a", "h/a"];
        for url in bad {
            let error = addresses(Kind::Resource, "aws", Some(url), "").unwrap_err();
            assert!(error.starts_with("the download URL of the resource plugin aws"), "{error}");
        }
    }

    #[test]
    fn fuzzed_download_urls_and_overrides_are_read_or_refused() {
        let urls =
            ["github://api.github.com/acme/x", "gitlab://g.test/12", "https://h.test/${NAME}/"];
        plumb_fuzz::text(1000, &urls, |url| addresses(Kind::Resource, "x", Some(url), "").is_ok());
        plumb_fuzz::text(
            500,
            &["^github://(?P<a>[^/]+)/(.+)=https://m/${a}/$2/${OS},.*=y"],
            |rules| Overrides::parse(rules).map(|rules| rules.apply(urls[0])).is_ok(),
        );
    }
}
