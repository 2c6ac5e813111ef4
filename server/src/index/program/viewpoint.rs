//! The [`World`] of one file.

use super::super::file::{Origin, SIZE_LIMIT, Stamp, digest};
use super::super::jar::Jar;
use super::super::library::is_resource;
use super::jdk::Jdk;
use super::roots::Resource;
use super::{Asked, Found, Outlook, Program, Summary};
use crate::workspace::Decoded;
use crate::workspace::files::is_source;
use pillion_analysis::model::{Class, Known, Namespace, Platform, Signatures, World};
use pillion_analysis::munge;
use pillion_analysis::near::near_names;
use pillion_analysis::resolve::summarise;
use pillion_syntax::form::{Name, Tree};
use pillion_syntax::reader::Readers;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::cell::RefCell;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// How many files may be in the midst of being read for one another.
const DEEPEST: usize = 40;
/// So many files are searched for what an alias usually stands for.
const ALIAS_SAMPLE: usize = 300;
const LARGEST_CLASS: u64 = 16 << 20;

pub struct Viewpoint<'v, 'p> {
    program: &'v Program<'p>,
    path: &'v Path,
    outlook: Arc<Outlook<'p>>,
    /// The files that wait for this one to be read, itself among them.
    reading: Vec<(Origin, Platform)>,
    asked: RefCell<Vec<Asked>>,
    /// The namespaces that are known not to lead back to this file.
    cleared: RefCell<FxHashSet<String>>,
}

impl<'v, 'p> Viewpoint<'v, 'p> {
    pub(super) fn new(program: &'v Program<'p>, path: &'v Path, outlook: Arc<Outlook<'p>>) -> Self {
        Self { program, path, outlook, reading: Vec::new(), asked: RefCell::default(), cleared: RefCell::default() }
    }

    /// Whether the project's clj-kondo settings leave the file out.
    pub fn is_excluded(&self) -> bool {
        self.outlook.surroundings.settings.excludes(self.path)
    }

    /// Whether Java's own classes can be checked.
    pub fn has_jdk(&self) -> bool {
        self.jdk().is_some()
    }

    /// A compiled class of the JDK or of a jar, by its full name.
    pub fn signatures(&self, name: &str) -> Option<Signatures> {
        let resource = Some(name.replace('.', "/") + ".class").filter(|resource| is_resource(resource))?;
        let in_jdk = self.jdk().filter(|_| Jdk::may_have(name)).and_then(|jdk| jdk.bytes(&resource));
        let in_jar = || match self.outlook.surroundings.roots.find(&resource)? {
            Resource::InJar(jar) => Some(class_file(jar, &resource)),
            Resource::File(path) => std::fs::read(path).ok(),
        };
        Signatures::parse(&in_jdk.or_else(in_jar)?)
    }

    fn jdk(&self) -> Option<&Jdk> {
        self.program.memory.jdk.get_or_init(Jdk::find).as_ref()
    }

    fn find(&self, name: &str, platform: Platform) -> Found {
        let known = &self.outlook.namespaces[platform as usize];
        if let Some(found) = known.read().get(name) {
            return found.clone();
        }
        match self.locate(name, platform) {
            Some(found) => known.write().entry(name.to_owned()).or_insert(found).clone(),
            None => Found { namespace: Known::Unseen, is_library: false },
        }
    }

    /// The workspace's files at any of `resources`. The project's own .cljc file hides another's .cljs file.
    fn files_for(&self, name: &str, resources: &[String]) -> Vec<&Path> {
        let (program, mut files) = (self.program, Vec::new());
        for resource in resources {
            let saved =
                program.files.at(name, Path::new(resource)).into_iter().filter(|it| program.draft(it).is_none());
            let drafts = program.drafts.iter().filter(|(path, text)| text.is_some() && path.ends_with(resource));
            files.extend(saved.chain(drafts.map(|(path, _)| *path)));
        }
        self.outlook.view.likeliest(files, |path| path)
    }

    /// Nothing if its file is waiting for this one.
    fn locate(&self, name: &str, platform: Platform) -> Option<Found> {
        let stem = munge::stem_of(name);
        let (roots, view) = (&self.outlook.surroundings.roots, self.outlook.view);
        let resources = Vec::from_iter(platform.extensions().iter().map(|ending| format!("{stem}.{ending}")));
        let mut guessed = None;
        let candidates = self.files_for(name, &resources);
        for resource in resources.iter().filter(|resource| is_resource(resource)) {
            let files = Vec::from_iter(candidates.iter().copied().filter(|path| path.ends_with(resource)));
            let mut own = Vec::new();
            for &path in &files {
                own.extend(self.summary(Resource::File(path.to_owned()), resource, name, platform, false)?);
            }
            // Of several that may be meant, nothing is sure.
            let own = own.first().map(|first| if own.len() == 1 { Known::Found(first.clone()) } else { Known::Unseen });
            match own.map(|namespace| Found { namespace, is_library: false }) {
                Some(found) if files.iter().all(|path| view.has(path) || view.is_sure_of(path)) => return Some(found),
                found => guessed = guessed.or(found),
            }
            let found = roots
                .find(resource)
                .filter(|found| !matches!(found, Resource::File(path) if self.program.draft(path) == Some(None)));
            if let Some(namespace) =
                found.map_or(Some(None), |found| self.summary(found, resource, name, platform, true))?
            {
                return Some(Found { namespace: Known::Found(namespace), is_library: true });
            }
        }
        let is_compiled = || roots.find(&format!("{stem}__init.class")).is_some();
        let is_for_it = || match platform {
            Platform::Jvm => !is_compiled() && !resources.iter().any(|resource| roots.has_in_companion(resource)),
            // A classpath without ClojureScript is not the one that its code is built with.
            Platform::JavaScript => roots.find("cljs/core.cljs").is_some(),
            Platform::Babashka => false,
        };
        let is_missing = self.outlook.is_complete && is_for_it();
        guessed.or(Some(Found { namespace: if is_missing { Known::Missing } else { Known::Unseen }, is_library: true }))
    }

    /// The namespace `name` of a file, if it has it. Nothing at all if that file is waiting for this one.
    fn summary(
        &self,
        found: Resource,
        resource: &str,
        name: &str,
        platform: Platform,
        is_library: bool,
    ) -> Option<Option<Arc<Namespace>>> {
        let program = self.program;
        let origin = match &found {
            Resource::File(path) => Origin::file(path.clone()),
            Resource::InJar(jar) => Origin { path: jar.path.clone(), jar_entry: Some(resource.into()) },
        };
        let key = (origin, platform);
        if self.reading.contains(&key) || self.reading.len() == DEEPEST {
            return None;
        }
        let path = &key.0.path;
        // A library's own requires are found on the classpath of whoever uses it.
        let outlook = if is_library { self.outlook.clone() } else { program.outlook(path) };
        let reading = self.reading.iter().chain([&key]).cloned().collect();
        let inner = Viewpoint { reading, ..Viewpoint::new(program, path, outlook) };
        let (draft, summaries) = (program.draft(path).flatten(), &inner.outlook.surroundings.summaries);
        let stamp = || Stamp::of(path).filter(Stamp::is_settled).map(|stamp| digest(&format!("{stamp:?}")));
        let version = match &found {
            Resource::File(_) => draft.map(digest).or_else(|| program.files.digest(path)).or_else(stamp),
            Resource::InJar(_) => Some(0),
        };
        let kept = summaries.lock().get(&key).cloned().unwrap_or_default();
        if let Some(kept) = kept.iter().find(|kept| Some(kept.digest) == version && inner.agrees_with(kept)) {
            return Some(kept.namespace.clone());
        }

        let text = draft.map(Cow::Borrowed).or_else(|| match &found {
            Resource::File(_) => key.0.read().ok().map(Cow::Owned),
            Resource::InJar(jar) => {
                jar.read(resource, |bytes| Decoded::read(bytes, SIZE_LIMIT, 0)).ok().map(|it| it.into_text().into())
            }
        });
        let tree = text.as_deref().and_then(|text| Tree::parse_on(text, Readers::of_file(resource)).ok());
        let mut namespace =
            tree.map_or_else(|| Some(Namespace::unread(name)), |tree| summarise(&tree, name, platform, &inner));
        let is_guess = inner.outlook.surroundings.roots.classpath.guesses.contains(path);
        namespace.iter_mut().for_each(|namespace| namespace.is_doubtful |= is_guess);
        let namespace = namespace.map(Arc::new);
        if let Some(digest) = version {
            let summary = Arc::new(Summary { digest, namespace: namespace.clone(), asked: inner.asked.take() });
            summaries.lock().insert(key.clone(), [summary].into_iter().chain(kept).take(2).collect());
        }
        Some(namespace)
    }

    fn agrees_with(&self, summary: &Summary) -> bool {
        summary.asked.iter().all(|(name, platform, then)| match (then, self.find(name, *platform).namespace) {
            (Known::Found(then), Known::Found(now)) => Arc::ptr_eq(then, &now),
            (then, now) => std::mem::discriminant(then) == std::mem::discriminant(&now),
        })
    }

    fn compiled(&self, name: &str) -> Known<Class> {
        let (resource, roots) = (name.replace('.', "/") + ".class", &self.outlook.surroundings.roots);
        let in_jdk = Jdk::may_have(name).then(|| self.jdk().map_or(Known::Unseen, |jdk| jdk.class(&resource)));
        match (in_jdk, is_resource(&resource).then(|| roots.find(&resource)).flatten()) {
            (Some(found @ Known::Found(_)), _) => found,
            (Some(absent), _) if name.starts_with("java.") => absent,
            // What a build left in a folder may be out of date.
            (_, Some(Resource::File(_))) => Known::Unseen,
            (_, Some(Resource::InJar(jar))) => {
                let class =
                    Class::parse(&class_file(jar, &resource)).filter(|_| !roots.classpath.guesses.contains(&jar.path));
                class.map_or(Known::Unseen, Known::Found)
            }
            (Some(Known::Unseen), None) => Known::Unseen,
            _ if name.starts_with("clojure.") && roots.find("clojure/lang/RT.class").is_none() => Known::Unseen,
            _ if self.outlook.is_complete && roots.has_in_companion(&resource) => Known::Unseen,
            _ => Known::Missing,
        }
    }

    /// Adds the way from `name` to `goal`, last step first. Says too whether no way from `name` leads into a cycle.
    fn search(
        &self,
        name: &str,
        goal: &str,
        platform: Platform,
        seen: &mut FxHashSet<String>,
        way: &mut Vec<String>,
    ) -> bool {
        let key = (name.to_owned(), platform);
        if name == goal {
            way.push(key.0);
            return false;
        }
        if self.outlook.acyclic.lock().contains(&key) {
            return true;
        }
        let Found { namespace: Known::Found(namespace), is_library: false } = self.find(name, platform) else {
            return true;
        };
        if !seen.insert(name.to_owned()) {
            return false;
        }
        let mut is_acyclic = true;
        for required in &namespace.requires {
            is_acyclic &= self.search(required, goal, platform, seen, way);
            if !way.is_empty() {
                way.push(key.0);
                return false;
            }
        }
        if is_acyclic {
            self.outlook.acyclic.lock().insert(key);
        }
        is_acyclic
    }

    /// The source files that this one can load, the nearest first.
    fn neighbours(&self) -> Vec<&Path> {
        let mut files = self.program.files.all();
        files.retain(|path| is_source(path) && *path != self.path && self.outlook.view.distance(path).is_some());
        files.sort_by_cached_key(|path| {
            (std::cmp::Reverse(path.iter().zip(self.path).take_while(|(a, b)| a == b).count()), *path)
        });
        files
    }
}

fn class_file(jar: &Jar, resource: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = jar.read(resource, |entry| Ok(entry.take(LARGEST_CLASS).read_to_end(&mut bytes)?));
    bytes
}

impl World for Viewpoint<'_, '_> {
    fn namespace(&self, name: &str, platform: Platform) -> Known<Arc<Namespace>> {
        let found = self.find(name, platform).namespace;
        if !self.reading.is_empty() {
            self.asked.borrow_mut().push((name.to_owned(), platform, found.clone()));
        }
        found
    }

    fn class(&self, name: &str) -> Known<Arc<Class>> {
        let classes = &self.outlook.surroundings.classes;
        let known = classes.read().get(name).cloned();
        let found = known.unwrap_or_else(|| {
            let found = self.compiled(name).map(Arc::new);
            classes.write().entry(name.to_owned()).or_insert(found).clone()
        });
        // The project's own Java may not have been compiled yet.
        let has_java = || self.outlook.surroundings.roots.classpath.may_have_java;
        match found {
            Known::Missing if !name.starts_with("java.") && (!self.outlook.is_complete || has_java()) => Known::Unseen,
            found => found,
        }
    }

    fn likeness(&self, namespace: &str, name: &str) -> Option<Name<'_>> {
        self.outlook.surroundings.settings.likeness(namespace, name).map(Name::parse)
    }

    fn way_back(&self, required: &str, name: &str, platform: Platform) -> Option<Vec<String>> {
        // The index knows the requires of every file that is saved, and asking it reads none.
        let are_others_saved = self.program.drafts.keys().all(|path| *path == self.path);
        if are_others_saved && !self.program.files.may_lead_to(required, name, &mut self.cleared.borrow_mut()) {
            return None;
        }
        let mut way = Vec::new();
        // Only the file that `require` finds can be part of a cycle.
        let is_found = || self.path.with_extension("").ends_with(munge::stem_of(name));
        self.search(required, name, platform, &mut FxHashSet::default(), &mut way);
        way.reverse();
        (!way.is_empty() && is_found()).then_some(way)
    }

    fn namespaces_called(&self, alias: &str) -> Vec<String> {
        let search = || {
            let (clause, mut counts) = (format!(" :as {alias}"), FxHashMap::<String, usize>::default());
            for text in self
                .neighbours()
                .into_iter()
                .take(ALIAS_SAMPLE)
                .filter_map(|path| Origin::file(path.into()).read().ok())
            {
                let ends = text
                    .match_indices(&clause)
                    .map(|(at, _)| at)
                    .filter(|at| text[at + clause.len()..].starts_with([']', ' ']));
                let names = ends.filter_map(|end| text[..end].trim_end().rsplit_once('[')).map(|(_, name)| name);
                names
                    .filter(|name| !name.contains([' ', '"']))
                    .for_each(|name| *counts.entry(name.into()).or_default() += 1);
                if counts.values().sum::<usize>() >= 5 {
                    break;
                }
            }
            let mut names = Vec::from_iter(counts);
            names.sort_by(|(one, uses), (other, others)| others.cmp(uses).then(one.cmp(other)));
            names.into_iter().map(|(name, _)| name).collect()
        };
        self.outlook.aliases.lock().entry(alias.to_owned()).or_insert_with(search).clone()
    }

    fn namespaces_near(&self, name: &str) -> Vec<String> {
        let depth = name.split('.').count();
        let tail = |path: &Path| {
            let parts =
                Vec::from_iter(path.with_extension("").iter().map(|part| part.to_string_lossy().replace('_', "-")));
            parts[parts.len().saturating_sub(depth)..].join(".")
        };
        let in_jars = self.outlook.surroundings.roots.jars.iter().flat_map(|jar| &jar.sources).map(Path::new);
        let names =
            Vec::from_iter(self.program.files.all().into_iter().chain(in_jars).filter(|it| is_source(it)).map(tail));
        near_names(name, names.iter().map(String::as_str).filter(|it| *it != name))
            .into_iter()
            .map(String::from)
            .collect()
    }
}
