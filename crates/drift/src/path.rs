//! Where an entry is: a property path that can also name an element by its key, and go on inside
//! a string that holds JSON or YAML.

use std::fmt;

use plumb_value::{PropertyPath, Segment};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Part {
    Key(String),
    Index(usize),
    /// An element of a list whose order does not count.
    Element {
        /// Its place in the program, or else where it was last seen.
        index: usize,
        /// In a keyed list: the key's name, and its value as JSON. It prints in place of the index.
        key: Option<(String, String)>,
    },
    /// What follows is inside the document that this string holds. It prints as nothing.
    Text,
}

impl FieldPath {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The top-level property that the path starts in.
    pub fn root_key(&self) -> Option<&str> {
        match self.0.first() {
            Some(Part::Key(key)) => Some(key),
            _ => None,
        }
    }

    /// Whether it goes on inside a string.
    pub fn enters_text(&self) -> bool {
        self.0.contains(&Part::Text)
    }

    /// The place in the program's properties. It stops at a string.
    pub fn property_path(&self) -> PropertyPath {
        self.segments(Segment::Index)
    }

    /// The same with `[*]` for every element, as a rule would have it.
    pub fn pattern(&self) -> PropertyPath {
        self.segments(|_| Segment::Any)
    }

    fn segments(&self, element: impl Fn(usize) -> Segment) -> PropertyPath {
        let segment = |part: &Part| match part {
            Part::Key(key) => Some(Segment::Key(key.clone())),
            Part::Index(index) | Part::Element { index, .. } => Some(element(*index)),
            Part::Text => None,
        };
        PropertyPath(self.0.iter().map_while(segment).collect())
    }
}

impl From<&PropertyPath> for FieldPath {
    fn from(path: &PropertyPath) -> Self {
        let part = |segment: &Segment| match segment {
            Segment::Key(key) => Part::Key(key.clone()),
            Segment::Index(index) => Part::Index(*index),
            Segment::Any => Part::Key("*".to_owned()),
        };
        FieldPath(path.0.iter().map(part).collect())
    }
}

/// Such as `tasks[taskKey="etl"].retries`.
impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, part) in self.0.iter().enumerate() {
            match part {
                Part::Key(key) => {
                    let text = PropertyPath::key(key).to_string();
                    let dot = if position == 0 || text.starts_with('[') { "" } else { "." };
                    write!(f, "{dot}{text}")?;
                }
                Part::Element { key: Some((name, value)), .. } => write!(f, "[{name}={value}]")?,
                Part::Index(index) | Part::Element { index, .. } => write!(f, "[{index}]")?,
                Part::Text => {}
            }
        }
        Ok(())
    }
}
