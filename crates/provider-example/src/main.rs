use std::fs::{self, File};
use std::io::Write;

use plumb_provider_sdk::*;

fn main() -> std::process::ExitCode {
    serve::<Notes>()
}

#[derive(Data)]
struct Notes {
    /// The folder that holds the notes.
    #[field(env = "NOTES_FOLDER", replace)]
    folder: String,
}

impl Provider for Notes {
    type Config = Notes;

    fn package() -> Package<Self> {
        Package::new("notes", Some("1.0.0")).resource::<Note>()
    }

    async fn configure(config: Notes, _: &Context) -> Result<Self> {
        Ok(config)
    }
}

impl Notes {
    fn path(&self, name: &str) -> Result<String> {
        let path = format!("{}/{name}.note", self.folder);
        if name.contains('/') { Err(Error::new("a name cannot hold `/`")) } else { Ok(path) }
    }
}

#[derive(Choice)]
enum Priority {
    Low,
    High,
}

/// A note, kept in a file.
#[derive(Data)]
struct Note {
    #[field(identity, min = 1)]
    name: String,
    text: String,
    #[field(default = Priority::Low)]
    priority: Priority,
    #[field(output)]
    words: u32,
}

impl Note {
    fn write(self, mut file: File) -> Result<Self> {
        write!(file, "{}\n{}", self.priority.wire(), self.text)?;
        Ok(self.counted())
    }

    fn counted(self) -> Self {
        Note { words: self.text.split_whitespace().count() as u32, ..self }
    }
}

impl Resource for Note {
    type Provider = Notes;

    fn describe() -> Description {
        Description::new("Note")
    }

    async fn create(self, notes: &Notes, _: &Context) -> Result<(String, Self)> {
        let file = File::create_new(notes.path(&self.name)?)?;
        Ok((self.name.clone(), self.write(file)?))
    }

    async fn read(self, id: &str, notes: &Notes, _: &Context) -> Result<Option<Self>> {
        let content = fs::read_to_string(notes.path(id)?)?;
        let (priority, text) = content.split_once('\n').unwrap_or_default();
        let priority = Priority::from_wire(priority).ok_or(Error::new("this is not a note"))?;
        Ok(Some(Note { name: id.into(), text: text.into(), priority, words: 0 }.counted()))
    }

    async fn update(self, id: &str, _old: Self, notes: &Notes, _: &Context) -> Result<Self> {
        self.write(File::create(notes.path(id)?)?)
    }

    async fn delete(self, id: &str, notes: &Notes, _: &Context) -> Result<()> {
        Ok(fs::remove_file(notes.path(id)?)?)
    }
}
