//! The locals in scope.

use super::Local;
use rustc_hash::FxHashMap;
use std::cell::Cell;

#[derive(Default)]
pub struct Locals<'a> {
    stack: Vec<Entry<'a>>,
    latest: FxHashMap<&'a str, usize>,
}

struct Entry<'a> {
    local: Local<'a>,
    is_used: Cell<bool>,
    shadows: Option<usize>,
}

impl<'a> Locals<'a> {
    pub fn contains(&self, name: &str) -> bool {
        self.latest.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.stack.iter().map(|entry| entry.local.name)
    }

    /// Finds it, and notes that it is used.
    pub(super) fn take(&self, name: &str) -> Option<Local<'a>> {
        let entry = &self.stack[*self.latest.get(name)?];
        entry.is_used.set(true);
        Some(entry.local)
    }

    pub(super) fn len(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn push(&mut self, local: Local<'a>) {
        let shadows = self.latest.insert(local.name, self.stack.len());
        self.stack.push(Entry { local, is_used: Cell::new(false), shadows });
    }

    /// Notes that those after the first `outer` are there whether or not they are needed.
    pub(super) fn excuse_from(&mut self, outer: usize) {
        self.stack[outer..].iter_mut().for_each(|entry| entry.local.is_given = true);
    }

    pub(super) fn pop(&mut self) -> Option<Local<'a>> {
        let Entry { local, is_used, shadows } = self.stack.pop()?;
        match shadows {
            Some(outer) => self.latest.insert(local.name, outer),
            None => self.latest.remove(local.name),
        };
        Some(Local { is_used: is_used.get(), ..local })
    }
}
