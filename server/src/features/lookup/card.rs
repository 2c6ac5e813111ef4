//! The text that describes one var or namespace.

use super::agreement::Agreement;
use super::{SymbolQuery, flaws, relatives, uses};
use crate::features::lookup::live::LiveVar;
use crate::index::Snapshot;
use crate::index::sources::{Sources, VarName, Written};
use crate::text::unindent;
use anyhow::Result;
use pillion_analysis::outline::{Declaration, Definition, DefinitionKind};
use std::fmt::Write;

const OTHER_PLACES: usize = 3;

/// What is known of one var.
pub(super) struct Card {
    pub var: VarName,
    pub live: Option<LiveVar>,
    pub written: Option<Written>,
    pub is_namespace_loaded: bool,
    /// Vars of the workspace that the caller may have meant instead.
    pub namesakes: Vec<VarName>,
}

impl Card {
    pub fn describe(&self, sources: &Sources, query: &SymbolQuery, has_repl: bool) -> Result<String> {
        let definition = self.written.as_ref().map(Written::definition);
        let agreement =
            self.live.as_ref().zip(self.written.as_ref()).map(|(live, written)| Agreement::of(live, written));
        // Some runtimes keep little metadata, so the disk fills in what the REPL lacks, unless they are known to differ.
        let agreed = definition.filter(|_| agreement.is_none_or(|agreement| agreement == Agreement::Same));
        let live = self.live.as_ref();
        let original = self.written.as_ref().filter(|_| agreed.is_some()).and_then(|written| sources.original(written));
        let on_disk = || agreed.into_iter().chain(original.as_ref().map(|(_, written)| written.definition()));
        let arglists =
            live.and_then(|live| live.arglists.as_ref()).or_else(|| on_disk().find_map(|d| d.arglists.as_ref()));
        let doc = live.and_then(|live| live.doc.as_ref()).or_else(|| on_disk().find_map(|d| d.doc.as_ref()));

        let mut text = self.var.to_string();
        arglists.iter().try_for_each(|arglists| write!(text, " {arglists}"))?;
        write!(text, "\n{}{}", traits(live, agreed), self.place(agreement, has_repl))?;
        if let Some((var, written)) = &original {
            write!(text, ", from {var} at {}:{}", written.file.label, written.definition().line)?;
        }
        doc.iter().try_for_each(|doc| write!(text, "\n{}", unindent(doc)))?;
        if !self.namesakes.is_empty() {
            write!(text, "\nalso in the workspace: {}", super::miss::listed(&self.namesakes))?;
        }
        text += &self.written.as_ref().map_or_default(|written| relatives::of(&sources.workspace, &self.var, written));
        text += &self.other_places(&sources.workspace);
        text += &flaws(self.written.as_ref().map(|written| &written.file));
        if query.source {
            text += &self.source(agreement)?;
        }
        if query.references {
            text += &uses::of_var(&sources.workspace, &self.var, self.written.as_ref())?;
        }
        Ok(text)
    }

    fn place(&self, agreement: Option<Agreement>, has_repl: bool) -> String {
        let Some(written) = &self.written else {
            let file = self.live.as_ref().and_then(|live| Some((live.file.as_ref()?, live.line.unwrap_or(1))));
            return match file.filter(|(file, _)| file.contains('.') && !file.contains("form-init")) {
                Some((file, line)) => format!(" at {file}:{line} (from the REPL; no definition found on disk)"),
                None => " (from the REPL; no definition found on disk)".into(),
            };
        };
        let definition = written.definition();
        let speaker = match agreement {
            Some(Agreement::Same) => "from the REPL",
            Some(Agreement::Redefined) => "from the REPL, where it was redefined; the file may differ",
            Some(Agreement::Differs) => "from the REPL; the file has a different definition",
            None if has_repl && definition.kind.is_var() => "from disk; not loaded in the REPL",
            None => "from disk",
        };
        let comment = if definition.in_comment { ", inside (comment ...)" } else { "" };
        let arm = definition.feature.as_ref().map_or(String::new(), |feature| format!(", for :{feature}"));
        format!(" at {}:{}{arm}{comment} ({speaker})", written.file.label, definition.line)
    }

    /// Another platform's file may define the var too, and so may another project of the workspace.
    fn other_places(&self, workspace: &Snapshot) -> String {
        let Some(written) = &self.written else { return String::new() };
        let VarName { namespace, name } = &self.var;
        let others = workspace.files_of(namespace).iter().filter(|file| file.origin != written.file.origin);
        let places = others.filter_map(|file| {
            let is_real = |found: &&Definition| !found.in_comment && found.kind != DefinitionKind::Declaration;
            let definition = file.definitions_of(namespace, name).map(|(_, found)| found).find(is_real)?;
            Some(format!("\nalso defined at {}:{}", file.label, definition.line))
        });
        places.take(OTHER_PLACES).collect()
    }

    fn source(&self, agreement: Option<Agreement>) -> Result<String> {
        let Some(written) = &self.written else { return Ok("\nsource: none on disk".into()) };
        let (text, span) = (written.file.text()?, written.definition().span.clone());
        let heading =
            if agreement.is_none_or(|agreement| agreement == Agreement::Same) { "source" } else { "source on disk" };
        Ok(format!("\n{heading}:\n{}", text[span].trim_end().replace("\r\n", "\n").replace('\r', "\n")))
    }
}

/// "macro, private, deprecated (1.2)".
fn traits(live: Option<&LiveVar>, written: Option<&Definition>) -> String {
    use DefinitionKind::*;
    let kind = match written.map(|written| (written.kind, written)) {
        _ if live.is_some_and(|live| live.is_macro) => "macro".into(),
        Some((Macro, _)) => "macro".into(),
        Some((Multimethod, _)) => "multimethod".into(),
        Some((Protocol, _)) => "protocol".into(),
        Some((ProtocolMethod, method)) => format!("method of {}", method.protocol.as_deref().unwrap_or_default()),
        Some((Record, _)) => "record".into(),
        Some((Type, _)) => "type".into(),
        Some((Interface, _)) => "interface".into(),
        Some((Test, _)) => "test".into(),
        Some((Declaration, _)) => "declared var".into(),
        Some((Other, other)) => format!("var made by {}", other.definer),
        Some((Function | Constructor, _)) => "function".into(),
        _ if live.is_some_and(|live| live.arglists.is_some()) => "function".into(),
        Some((_, var)) if var.arglists.is_some() => "function".into(),
        _ => String::from("var"),
    };
    let (private, dynamic, deprecated) = match (live, written) {
        (Some(live), _) => (live.private, live.dynamic, live.deprecated.as_deref()),
        (None, Some(written)) => (written.private, written.dynamic, written.deprecated.as_deref()),
        (None, None) => (false, false, None),
    };
    let deprecated =
        deprecated.map(|since| if since.is_empty() { "deprecated".into() } else { format!("deprecated ({since})") });
    let words = [Some(kind), private.then(|| "private".into()), dynamic.then(|| "dynamic".into()), deprecated];
    Vec::from_iter(words.into_iter().flatten()).join(", ")
}

pub(super) fn namespace(sources: &Sources, name: &str) -> String {
    let files = sources.files_of(name);
    let declared = files.iter().find_map(|file| {
        let mut parts = file.outline.namespaces.iter();
        Some((file, parts.find(|part| part.name == name && part.declaration == Declaration::Ns)?))
    });
    match declared {
        Some((file, part)) => {
            let doc = part.doc.as_ref().map_or(String::new(), |doc| format!("\n{}", unindent(doc)));
            format!("{name}\nnamespace at {}:{} (from disk); ns_publics lists its vars{doc}", file.label, part.line)
        }
        None => format!("{name}\nnamespace; ns_publics lists its vars"),
    }
}
