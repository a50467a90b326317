//! What a program's `apply` callbacks could declare, as far as its source tells.
//!
//! A callback that waits for a new resource runs in no preview and no rehearsal, and running it on
//! made-up values could do harm. So it is read instead, with the functions that it names.

use std::collections::{BTreeMap, BTreeSet};

use plumb_value::Urn;

use super::tokens::Kind::{Sign, Text, Word};
use super::tokens::{self, Kind, Token};

const CALLS: [&str; 3] = ["apply", "ApplyT", "ApplyTWithContext"];

/// How strongly the callbacks point at a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trace {
    None,
    /// They could declare one like it.
    Type,
    /// They have its type and its name.
    Name,
}

pub struct Source {
    pub text: String,
    pub is_python: bool,
}

#[derive(Default)]
pub struct Deferred<'a> {
    /// The words and strings of the callbacks.
    mentioned: BTreeSet<&'a str>,
    names: BTreeSet<&'a str>,
    /// Names that are computed, as the text around their holes.
    patterns: BTreeSet<Vec<&'a str>>,
    /// The strings of the whole program.
    all_texts: BTreeSet<&'a str>,
}

impl<'a> Deferred<'a> {
    pub fn read(sources: &'a [Source]) -> Self {
        let split = |source: &'a Source| tokens::split(&source.text, source.is_python);
        let tokens: Vec<Token> = sources.iter().flat_map(split).collect();
        let (mut deferred, mut waiting) = (Deferred::default(), Vec::new());
        let mut definitions = BTreeMap::<&str, Vec<usize>>::new();
        for (at, token) in tokens.iter().enumerate() {
            match token.kind {
                Word(word) if CALLS.contains(&word) && kind(&tokens, at, 1) == Some(Sign('(')) => {
                    waiting.push(at..end_of_call(&tokens, at + 1))
                }
                Word(word) if is_defined(&tokens, at) => {
                    definitions.entry(word).or_default().push(at)
                }
                Text(text) => _ = deferred.all_texts.insert(text),
                _ => {}
            }
        }
        while let Some(code) = waiting.pop() {
            for at in code {
                match tokens[at].kind {
                    Word(word) => {
                        deferred.mentioned.insert(word);
                        let starts = definitions.remove(word).into_iter().flatten();
                        waiting.extend(starts.map(|start| start..end_of_block(&tokens, start)));
                    }
                    Text(text) => deferred.take_text(text, &tokens, at),
                    Sign(_) => {}
                }
            }
        }
        deferred
    }

    pub fn trace_of(&self, urn: &Urn) -> Trace {
        let (token, name) = (urn.type_token(), urn.name());
        let class = token.rsplit(':').next().unwrap_or(token);
        if ![token, class, &format!("New{class}")].iter().any(|word| self.mentioned.contains(word))
        {
            Trace::None
        } else if self.names.contains(name) || self.patterns.iter().any(|parts| fits(name, parts)) {
            Trace::Name
        } else {
            Trace::Type
        }
    }

    /// Whether the component's code is among the sources, as its type shows.
    pub fn defines(&self, component: &Urn) -> bool {
        self.all_texts.contains(component.type_token())
    }

    fn take_text(&mut self, text: &'a str, tokens: &[Token], at: usize) {
        self.mentioned.insert(text);
        let [key, before, after] = [-2, -1, 1].map(|offset| kind(tokens, at, offset));
        let is_keyword_argument = before == Some(Sign('='))
            && matches!(after, Some(Sign(',' | ')')))
            && key != Some(Word("resource_name"));
        if is_keyword_argument || before == Some(Sign(':')) {
            return;
        }
        let mut parts = around_holes(text);
        if before == Some(Sign('+')) {
            parts.insert(0, "");
        }
        parts.extend((after == Some(Sign('+'))).then_some(""));
        if parts.len() == 1 {
            self.names.insert(text);
        } else if parts.iter().any(|part| part.contains(char::is_alphanumeric)) {
            self.patterns.insert(parts);
        }
    }
}

fn kind<'a>(tokens: &[Token<'a>], at: usize, offset: isize) -> Option<Kind<'a>> {
    Some(tokens.get(at.checked_add_signed(offset)?)?.kind)
}

/// Whether the word is the name in the definition of a function, a method, a class or a constant string.
fn is_defined(tokens: &[Token], at: usize) -> bool {
    /// A minified file is one line.
    const LONGEST_HEAD: usize = 64;
    let rest = tokens[at + 1..].iter().take(LONGEST_HEAD).take_while(|token| !token.starts_line);
    let line = || rest.clone().map(|token| token.kind);
    let before = kind(tokens, at, -1).filter(|_| !tokens[at].starts_line);
    match (before, line().next()) {
        (Some(Word("def" | "function" | "func" | "class")), _) => true,
        (Some(Word("const" | "let" | "var")) | None, Some(Sign('=' | ':'))) => {
            let value: Vec<Kind> = line().skip_while(|kind| *kind != Sign('=')).skip(1).collect();
            matches!(
                value[..],
                [Text(_)]
                    | [Text(_), Sign(';')]
                    | [Word("function" | "func" | "lambda" | "async"), ..]
            ) || (value.windows(2).any(|pair| pair == [Sign('='), Sign('>')])
                && matches!(value[..], [Sign('('), ..] | [Word(_), Sign('='), ..]))
        }
        // A method, whose line ends by opening its body.
        (
            None | Some(Word("private" | "public" | "static" | "async") | Sign(')')),
            Some(Sign('(')),
        ) => {
            let is_keyword = matches!(
                tokens[at].kind,
                Word("if" | "for" | "while" | "switch" | "func" | "constructor")
            );
            let line: Vec<Kind> = line().collect();
            !is_keyword
                && matches!(line[..], [.., Sign(')' | '>') | Word(_), Sign('{')])
                && line.iter().map(|kind| depth_change(*kind)).sum::<isize>() == 1
        }
        _ => false,
    }
}

fn depth_change(kind: Kind) -> isize {
    match kind {
        Sign('(' | '[' | '{') => 1,
        Sign(')' | ']' | '}') => -1,
        _ => 0,
    }
}

/// Where the bracket at `start` is closed.
fn end_of_call(tokens: &[Token], start: usize) -> usize {
    let mut depth = 0;
    let closes = |at: &usize| {
        depth += depth_change(tokens[*at].kind);
        depth == 0
    };
    (start..tokens.len()).find(closes).unwrap_or(tokens.len())
}

/// The first line after `start` that is in none of its brackets, and is indented no further.
fn end_of_block(tokens: &[Token], start: usize) -> usize {
    let mut depth = 0;
    let ends = |at: &usize| {
        let token = tokens[*at];
        let is_outside =
            depth <= 0 && token.starts_line && token.indentation <= tokens[start].indentation;
        depth += depth_change(token.kind);
        is_outside
    };
    (start + 1..tokens.len()).find(ends).unwrap_or(tokens.len())
}

/// The text around `${x}`, `{x}` and `%s`.
fn around_holes(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(start) = text.find(['{', '%']) {
        let is_braced = text[start..].starts_with('{');
        let closes = |c: char| if is_braced { c == '}' } else { c.is_ascii_alphabetic() };
        let Some(length) = text[start..].find(closes) else { break };
        parts.push(text[..start].trim_end_matches('$'));
        text = &text[start + length + 1..];
    }
    parts.push(text);
    parts
}

fn fits(name: &str, parts: &[&str]) -> bool {
    let [first, inner @ .., last] = parts else { return false };
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let consume =
        |rest| inner.iter().try_fold(rest, |rest: &str, part| Some(rest.split_once(part)?.1));
    middle.and_then(consume).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(source: &str, is_python: bool) -> Trace {
        let sources = [Source { text: source.to_owned(), is_python }];
        let urn = "urn:pulumi:dev::demo::aws:s3/bucket:Bucket::logs-1".parse().unwrap();
        Deferred::read(&sources).trace_of(&urn)
    }

    #[test]
    fn a_declaration_is_found_in_a_callback_and_in_what_that_calls() {
        for source in [
            "net.id.apply(id => new aws.s3.Bucket('logs-1', {id}));",
            "net.id.apply(() => [1, 2].map(n => new Bucket(`logs-${n}`)));",
            "const name = 'logs-1';\nconst make = (id) => {\n  new Bucket(name);\n};\nnet.id.apply(make);",
            "class A {\n  private make(id: string): void {\n    new Bucket('logs-' + n);\n  }\n}\nx.apply(id => a.make(id));",
            "func (a *App) fill(id string) error {\n\ts3.NewBucket(ctx, fmt.Sprintf(\"logs-%d\", n))\n}\nid.ApplyT(a.fill)",
        ] {
            assert_eq!(trace(source, false), Trace::Name, "{source}");
        }
        let python = "def make(id):\n    '''It's made here.'''\n\n    s3.Bucket(f\"logs-{n}\")\nnet.id.apply(make)";
        assert_eq!(trace(python, true), Trace::Name);
    }

    #[test]
    fn a_callback_that_has_only_the_type_could_declare_it() {
        for source in [
            "x.apply(() => new Bucket(config.name))",
            "x.apply(() => new Bucket(`${a}-${b}`))",
            "x.apply(() => new Bucket('other', {name: 'logs-1'}))",
        ] {
            assert_eq!(trace(source, false), Trace::Type, "{source}");
        }
        assert_eq!(trace("x.apply(lambda _: Bucket('other', name='logs-1'))", true), Trace::Type);
    }

    #[test]
    fn code_outside_callbacks_and_comments_inside_them_hide_nothing() {
        for source in [
            "const b = new Bucket('logs-1');\nb.id.apply(id => b.name + id);",
            "if (wanted) {\n  new Bucket('logs-1');\n}\nx.apply(v => { if (v) { log('logs-1'); } });",
            "x.apply(() => {\n  // new Bucket('logs-1');\n  /* Bucket */ return /'/;\n});\nnew Bucket('logs-1');",
            "x.apply(é => `",
        ] {
            assert_eq!(trace(source, false), Trace::None, "{source}");
        }
        let python = "def show(v):\n    print(v)  # Bucket\nBucket('logs-1')\nx.apply(show)";
        assert_eq!(trace(python, true), Trace::None);
    }
}
