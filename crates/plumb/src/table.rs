//! Columns of text, laid out as Pulumi's are, since scripts cut them up.

use std::fmt;

use console::measure_text_width;

pub struct Table<const COLUMNS: usize> {
    indent: &'static str,
    rows: Vec<([String; COLUMNS], String)>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headers: [&str; COLUMNS]) -> Self {
        Table { indent: "", rows: vec![(headers.map(String::from), String::new())] }
    }

    pub fn indented(self) -> Self {
        Table { indent: "    ", ..self }
    }

    /// A cell of several lines stays in its column.
    pub fn row(&mut self, cells: [&str; COLUMNS]) {
        let mut lines = cells.map(|cell| cell.split('\n'));
        loop {
            let line = lines.each_mut().map(Iterator::next);
            if line.iter().all(Option::is_none) {
                break;
            }
            self.rows.push((line.map(|part| part.unwrap_or_default().into()), String::new()));
        }
    }

    /// Adds a line below the last row that does not count towards the widths.
    pub fn note(&mut self, line: &str) {
        if let Some((_, notes)) = self.rows.last_mut() {
            notes.extend([self.indent, line, "\n"]);
        }
    }
}

impl<const COLUMNS: usize> fmt::Display for Table<COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            self.rows.iter().map(|(cells, _)| measure_text_width(&cells[column])).max().unwrap_or(0)
        });
        for (cells, notes) in &self.rows {
            f.write_str(self.indent)?;
            for (column, cell) in cells.iter().enumerate() {
                f.write_str(cell)?;
                if column + 1 < COLUMNS {
                    f.write_str(&" ".repeat(widths[column] - measure_text_width(cell) + 2))?;
                }
            }
            write!(f, "\n{notes}")?;
        }
        Ok(())
    }
}
