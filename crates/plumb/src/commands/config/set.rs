//! `config set`.

use std::io::{self, IsTerminal};

use plumb_limits::Limit;
use plumb_project::ConfigKey;
use plumb_value::{Number, Value};

use super::{KeySyntax, encrypt, secrecy};
use crate::context::Context;
use crate::error::{Error, Exit, Result};
use crate::session::Stack;
use crate::{files, prompt};

#[derive(clap::Args)]
pub struct Args {
    /// `<name>`, or `<namespace>:<name>`
    key: String,
    /// Without it, the value is read from standard input, or asked for
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    #[command(flatten)]
    syntax: KeySyntax,
    /// Encrypt the value
    #[arg(long)]
    secret: bool,
    /// Store the value unencrypted, even if it looks like a secret
    #[arg(long)]
    plaintext: bool,
    /// Store the value as this type
    #[arg(long = "type", value_enum, value_name = "TYPE")]
    value_type: Option<ValueType>,
    /// Keep the last line feed of a value from standard input
    #[arg(long)]
    raw: bool,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum ValueType {
    String,
    Bool,
    Int,
    Float,
}

pub async fn run(stack: &Stack, args: Args) -> Result {
    if args.secret && (args.plaintext || args.value_type.is_some()) {
        return Err(Error::new("--secret cannot be used with --plaintext or --type")
            .with_hint("a secret is always an encrypted string"));
    }
    let key = args.syntax.parse(&args.key, stack)?;
    let text = match args.value {
        Some(text) => text,
        None => read_value(&stack.session.context, args.secret, args.raw)?,
    };
    let mut file = stack.file()?;
    let value = if args.secret {
        encrypt(&stack.key(&mut file).await?, &text)?
    } else {
        if !args.plaintext {
            refuse_a_likely_secret(stack, &key, &text)?;
        }
        args.value_type.map_or_else(|| Ok(key.value_for(&text)), |wanted| typed(&text, wanted))?
    };
    file.set(&key, &value)?;
    file.save()
}

fn read_value(context: &Context, secret: bool, raw: bool) -> Result<String> {
    if io::stdin().is_terminal() {
        return match (context.interactive(), secret) {
            (false, _) => Err(Error::new("config value must be specified in non-interactive mode")
                .with_exit(Exit::Invocation)),
            (true, true) => prompt::secret(context, "value"),
            (true, false) => prompt::text(context, "value", None),
        };
    }
    let mut bytes = files::read_stdin(Limit::SETTINGS)?;
    if !raw {
        bytes.pop_if(|last| *last == b'\n');
    }
    String::from_utf8(bytes).map_err(|_| {
        Error::new("the value on standard input is not UTF-8 text").with_hint("encode it as base64")
    })
}

fn refuse_a_likely_secret(stack: &Stack, key: &ConfigKey, text: &str) -> Result {
    let declarations = &stack.session.project()?.settings.config;
    let cause = if declarations.iter().any(|declared| declared.secret && declared.key == *key) {
        "is declared secret"
    } else if secrecy::looks_like_a_secret(key, text) {
        "looks like a secret"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("config value for '{key}' {cause}")).with_hint(
        "rerun with --secret to encrypt it, or --plaintext if you meant to store it in plaintext",
    ))
}

fn typed(text: &str, wanted: ValueType) -> Result<Value> {
    let (value, expected) = match wanted {
        ValueType::String => return Ok(text.into()),
        ValueType::Int => {
            (text.parse::<i64>().ok().map(Value::from), "a whole number of at most 64 bits")
        }
        ValueType::Float => {
            let number = text.parse::<Number>().ok().filter(|number| number.to_f64().is_finite());
            (number.map(Value::from), "a number")
        }
        ValueType::Bool => {
            let flag = match text {
                "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
                "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
                _ => None,
            };
            (flag.map(Value::from), "`true` or `false`")
        }
    };
    value.ok_or_else(|| Error::new(format!("the value does not fit --type: it must be {expected}")))
}
