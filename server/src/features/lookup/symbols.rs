//! Works out what each symbol of a `symbol_info` call means. A REPL's word counts before the disk's.

use super::card::{self, Card};
use super::{Lookup, classes, keywords, made, miss, namespace_of, plain_name, special};
use crate::features::lookup::live::{Live, LiveVar, Meaning, Question, Reply, Topic};
use crate::index::sources::{Scope, Sources, VarName, Written};
use crate::index::{Platform, SourceFile};
use crate::text::shorten;
use crate::workspace::project::other_checkout;
use anyhow::{Result, bail, ensure};
use pillion_analysis::scope::is_core;
use pillion_syntax::form::Name;
use std::path::PathBuf;
use std::sync::Arc;

const MOST_SYMBOLS: usize = 50;

#[derive(Clone, Default)]
pub struct SymbolQuery {
    /// One or more, separated by blanks.
    pub symbols: String,
    /// A namespace, or the path of a file.
    pub namespace: Option<String>,
    pub source: bool,
    pub references: bool,
}

/// What a symbol has turned out to be.
#[allow(clippy::large_enum_variant, reason = "most are vars, and a call has at most fifty")]
enum Subject {
    Var {
        card: Card,
        is_repl_asked: bool,
    },
    Namespace(String),
    /// In full, without its colon.
    Keyword(String),
    /// Why there is no answer.
    Missed(String),
    /// An answer that needs nothing more.
    Said(String),
    /// With the loaded vars of that name.
    Unknown(Vec<String>),
}

impl Lookup<'_> {
    pub async fn symbols(self, mut query: SymbolQuery) -> Result<String> {
        let words = query.symbols.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let symbols = words.map(|word| plain_name(word).map(String::from)).collect::<Result<Vec<_>>>()?;
        ensure!(!symbols.is_empty(), "`symbol` is empty; give a name such as `map` or `str/join`");
        ensure!(symbols.len() <= MOST_SYMBOLS, "{} symbols are over the limit of {MOST_SYMBOLS} a call", symbols.len());
        let namespace = query.namespace.as_deref().map(plain_name).transpose()?;
        query.namespace = namespace.filter(|name| !name.is_empty()).map(String::from);
        let file = self.file(query.namespace.as_deref().unwrap_or_default()).await?;
        if let Some(file) = &file {
            let workspace = &self.index.workspace;
            if let Some(checkout) = other_checkout(workspace, workspace.root(), &file.origin.path) {
                bail!(
                    "{} is another checkout, which is not indexed. It needs a server of its own.",
                    workspace.display(checkout)
                );
            }
            query.namespace = Some(namespace_of(file));
        }

        let home = query.namespace.as_deref().or_else(|| Name::parse(&symbols[0]).namespace);
        let topic = file.as_deref().map(Topic::File).or(home.map(Topic::Namespace)).unwrap_or(Topic::Any);
        let mut live = Live::find(self.index, self.repls, self.repl, topic).await?;
        let names = symbols.iter().map(|symbol| Name::parse(symbol)).map(|name| (name.namespace, name.name)).collect();
        let scope = Some(query.namespace.as_deref().unwrap_or("user"));
        let reply = live.ask(Question { scope, symbols: names, ..Question::default() }).await;
        let work = Work { query, file, from: None, symbols, subjects: Vec::new(), is_scope_unknown: false };

        let answer = match reply {
            None => self.index.with_sources(|sources| work.resolved(sources, None).answer(sources, None)).await,
            Some(reply) => {
                let work = self.index.with_sources(move |sources| work.resolved(sources, Some(reply))).await;
                let work = work.completed(&mut live).await;
                let repl_folder = live.folder();
                self.index.with_sources(move |sources| work.answer(sources, repl_folder)).await
            }
        };
        match answer {
            Ok(text) => Ok(text + &live.note()),
            Err(error) => bail!("{error:#}{}", live.note()),
        }
    }
}

struct Work {
    query: SymbolQuery,
    /// The file that the caller gave as `ns`.
    file: Option<Arc<SourceFile>>,
    /// What decides between namespaces of one name: the file that the symbols are read in, or else the REPL's folder.
    from: Option<PathBuf>,
    symbols: Vec<String>,
    subjects: Vec<Subject>,
    /// The caller's `ns` is neither on disk nor loaded.
    is_scope_unknown: bool,
}

impl Work {
    fn resolved(mut self, sources: &Sources, reply: Option<Reply>) -> Self {
        let (name, folder) = (self.query.namespace.as_deref(), reply.as_ref().map(|reply| reply.folder.clone()));
        let own = || {
            let name = name.filter(|name| !sources.workspace.files_of(name).is_empty())?;
            let files = sources.seen_from(folder.as_deref()).files_of(name);
            files.into_iter().max_by_key(|file| (file.declares(name), file.platform() == Platform::Jvm))
        };
        let is_eclipsed =
            |reply: &Reply| self.file.as_ref().is_some_and(|file| sources.workspace.is_eclipsed(file, &reply.folder));
        let reply = reply.filter(|reply| !is_eclipsed(reply)).unwrap_or_default();
        self.from = self.file.clone().or_else(own).map(|file| file.origin.path.clone()).or(folder);
        let sources = &sources.seen_from(self.from.as_deref());
        let mut scope = sources.scope(name.unwrap_or("user"));
        if let Some(file) = self.file.clone() {
            scope.platform = file.platform();
            scope.files.retain(|other| other.origin != file.origin);
            scope.files.push(file);
        }
        scope.platform = reply.platform().unwrap_or(scope.platform);
        self.is_scope_unknown = scope.name != "user" && scope.files.is_empty() && !reply.scope;
        let meanings = reply.symbols.into_iter().chain(std::iter::repeat_with(Meaning::default));
        let resolver = Resolver { sources, scope, may_guess: self.query.namespace.is_none() };
        self.subjects =
            self.symbols.iter().zip(meanings).map(|(symbol, meaning)| resolver.subject(symbol, meaning)).collect();
        self
    }

    /// Asks the REPL about the vars that only the disk could name, as through an alias of a namespace not loaded.
    async fn completed(mut self, live: &mut Live) -> Self {
        let mut cards = Vec::from_iter(self.subjects.iter_mut().filter_map(|subject| match subject {
            Subject::Var { card, is_repl_asked: false } => Some(card),
            _ => None,
        }));
        let symbols = Vec::from_iter(cards.iter().map(|card| (Some(&*card.var.namespace), &*card.var.name)));
        if !symbols.is_empty()
            && let Some(reply) = live.ask(Question { symbols, ..Question::default() }).await
        {
            for (card, meaning) in cards.iter_mut().zip(reply.symbols) {
                card.is_namespace_loaded = meaning.namespace.is_some();
                card.live = meaning.var;
            }
        }
        self
    }

    fn answer(self, sources: &Sources, repl_folder: Option<PathBuf>) -> Result<String> {
        let sources = &sources.seen_from(self.from.as_deref());
        let scope = self.query.namespace.as_deref();
        let (mut parts, mut any_found) = (Vec::new(), false);
        for (symbol, subject) in self.symbols.iter().zip(self.subjects) {
            let part = match subject {
                Subject::Var { card, .. } if card.live.is_none() && card.written.is_none() => {
                    let made = made_by_a_macro(sources, &card.var, &self.query)?;
                    made.ok_or_else(|| miss::var(sources, &card.var, card.is_namespace_loaded))
                }
                Subject::Var { mut card, .. } => {
                    // The REPL may have a namesake from another project.
                    let written = card.written.as_ref().map(|written| &written.file);
                    let has_repl = repl_folder
                        .as_ref()
                        .is_some_and(|folder| written.is_none_or(|file| !sources.workspace.is_eclipsed(file, folder)));
                    card.live = card.live.filter(|_| has_repl || repl_folder.is_none());
                    Ok(card.describe(sources, &self.query, has_repl)?)
                }
                Subject::Namespace(name) => Ok(card::namespace(sources, &name)),
                Subject::Said(text) => Ok(text),
                Subject::Missed(why) => Err(why),
                Subject::Keyword(full) => keywords::describe(sources, &full, &self.query).map_err(|it| it.to_string()),
                Subject::Unknown(loaded) => {
                    let made = scope.map(|scope| made_by_a_macro(sources, &VarName::new(scope, symbol), &self.query));
                    made.transpose()?.flatten().ok_or_else(|| miss::bare(sources, &shorten(symbol, 100), scope, loaded))
                }
            };
            any_found |= part.is_ok();
            parts.push(part.unwrap_or_else(|miss| miss));
        }
        if let Some(name) = scope.filter(|_| self.is_scope_unknown) {
            parts.push(format!("note: {}", miss::namespace(sources, name)));
        }
        let text = parts.join("\n\n");
        if any_found { Ok(text) } else { bail!(text) }
    }
}

/// With the var that it exports again, if it does.
fn made_by_a_macro(sources: &Sources, var: &VarName, query: &SymbolQuery) -> Result<Option<String>> {
    let Some(made) = made::vars(sources, &var.namespace).into_iter().find(|it| it.name == var.name) else {
        return Ok(None);
    };
    let mut text = made.describe(var);
    if query.references {
        text += &super::uses::of_var(&sources.workspace, var, None)?;
    }
    let written = made.original.as_ref().and_then(|original| sources.definition(original, made.file.platform()));
    if let Some(var) = made.original.filter(|_| written.is_some()) {
        let card = Card { var, live: None, written, is_namespace_loaded: false, namesakes: Vec::new() };
        text +=
            &format!("\nIt is {}", card.describe(sources, &SymbolQuery { references: false, ..query.clone() }, false)?);
    }
    Ok(Some(text))
}

struct Resolver<'s> {
    sources: &'s Sources,
    scope: Scope<'s>,
    /// No `ns` was given, so a name may be from anywhere in the workspace.
    may_guess: bool,
}

impl Resolver<'_> {
    fn subject(&self, text: &str, meaning: Meaning) -> Subject {
        if text.starts_with(':') {
            let full = keywords::in_full(self.sources, &self.scope, text);
            return full.map_or_else(|why| Subject::Missed(why.to_string()), Subject::Keyword);
        }
        let symbol = Name::parse(text);
        if let Some(said) = symbol.in_core().and_then(special::describe) {
            return Subject::Said(said);
        }
        if symbol.namespace == Some("js") {
            return Subject::Said(format!("{text}\nglobal of JavaScript, which only the runtime knows; eval shows it"));
        }
        // `(Book. title)` calls the constructor of `Book`.
        if let Some(class) = text.strip_suffix('.').filter(|class| class.ends_with(char::is_alphanumeric))
            && let Some((var, written @ Some(_))) = self.scope.resolve(Name::parse(class))
        {
            return Subject::Var { card: Card { written, ..self.card(var, symbol) }, is_repl_asked: false };
        }
        if let Some(live) = meaning.var.filter(|live| self.fits_platform(live)) {
            let var = VarName::new(live.name().namespace.unwrap_or_default(), live.name().name);
            let card = Card { written: self.written(&var), live: Some(live), ..self.card(var, symbol) };
            return Subject::Var { card, is_repl_asked: true };
        }
        if let Some(said) = symbol.in_core().and_then(special::describe_in_java)
            && self.scope.resolve(symbol).is_none_or(|(_, written)| written.is_none())
        {
            return Subject::Said(said);
        }
        let loaded = meaning.namespace.as_deref();
        let on_disk =
            self.scope.resolve(Name { namespace: symbol.namespace.map(|alias| loaded.unwrap_or(alias)), ..symbol });
        if on_disk.as_ref().is_none_or(|(_, written)| written.is_none())
            && let Some(class) = classes::describe(self.sources, &self.scope, meaning.class.as_deref().unwrap_or(text))
        {
            return class.map_or_else(Subject::Missed, Subject::Said);
        }
        if let Some((var, written)) = on_disk {
            if let Some(module) = miss::javascript(&var.namespace) {
                return Subject::Said(format!("{text}\n`{}` of {}. {module}", var.name, var.namespace));
            }
            let is_unknown = written.is_none() && loaded.is_none() && self.sources.files_of(&var.namespace).is_empty();
            let usual = self.sources.usual_meaning(&var.namespace).filter(|_| is_unknown && self.may_guess);
            return match usual {
                Some(namespace) => self.unconfirmed(VarName::new(namespace, &var.name), symbol),
                None => Subject::Var { card: Card { written, ..self.card(var, symbol) }, is_repl_asked: false },
            };
        }
        if let Some(class) = meaning.class.as_deref().or_else(|| self.scope.imported(text)) {
            return Subject::Said(format!("{class}\nclass, which is in no jar or JDK that Pillion has found"));
        }
        let namespace = loaded.or_else(|| self.scope.aliased(text));
        if let Some(name) = namespace.or_else(|| (!self.sources.files_of(text).is_empty()).then_some(text)) {
            return miss::javascript(name).map_or_else(|| Subject::Namespace(name.into()), Subject::Said);
        }
        match miss::definers(self.sources, text).as_slice() {
            [only] if self.may_guess => self.unconfirmed(only.clone(), symbol),
            _ => Subject::Unknown(meaning.elsewhere.unwrap_or_default()),
        }
    }

    /// A JVM may have a namesake of a ClojureScript namespace, for its macros.
    fn fits_platform(&self, live: &LiveVar) -> bool {
        self.scope.platform == Platform::Jvm || !live.file.as_ref().is_some_and(|file| file.ends_with(".clj"))
    }

    fn written(&self, var: &VarName) -> Option<Written> {
        self.sources.definition(var, self.scope.platform)
    }

    fn unconfirmed(&self, var: VarName, symbol: Name) -> Subject {
        Subject::Var { card: Card { written: self.written(&var), ..self.card(var, symbol) }, is_repl_asked: false }
    }

    fn card(&self, var: VarName, symbol: Name) -> Card {
        let may_be_other = self.may_guess && symbol.namespace.is_none() && is_core(&var.namespace);
        let mut namesakes = if may_be_other { miss::definers(self.sources, &var.name) } else { Vec::new() };
        namesakes.retain(|namesake| *namesake != var);
        Card { var, live: None, written: None, is_namespace_loaded: false, namesakes }
    }
}
