//! A class, compiled or made by `deftype` and its like, as far as code outside it can use it.

use super::Arities;
use cafebabe::descriptors::MethodDescriptor;
use cafebabe::{ClassAccessFlags, FieldAccessFlags, MethodAccessFlags, ParseOptions};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub name: String,
    pub supers: Vec<String>,
    pub members: Vec<Member>,
    pub is_interface: bool,
    /// It may have more members than these.
    pub is_open: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// `new` for a constructor.
    pub name: Box<str>,
    pub kind: MemberKind,
    /// Without the object that it is called on.
    pub arities: Arities,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKind {
    Constructor,
    StaticField,
    StaticMethod,
    Method,
}

impl Class {
    /// Reads a class file. Nothing if it is none.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let file = cafebabe::parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(false)).ok()?;
        let dotted = |name: &str| name.replace('/', ".");
        let mut class = Class {
            name: dotted(&file.this_class),
            supers: file.super_class.iter().chain(&file.interfaces).map(|name| dotted(name)).collect(),
            is_interface: file.access_flags.contains(ClassAccessFlags::INTERFACE),
            ..Class::default()
        };
        for field in &file.fields {
            if field.access_flags.contains(FieldAccessFlags::PUBLIC | FieldAccessFlags::STATIC) {
                class.add(&field.name, MemberKind::StaticField, Arities::exactly(0));
            }
        }
        for method in file.methods.iter().filter(|method| method.access_flags.contains(MethodAccessFlags::PUBLIC)) {
            let MethodDescriptor { parameters, .. } = &method.descriptor;
            let (name, kind) = match &*method.name {
                "<init>" => ("new", MemberKind::Constructor),
                name if method.access_flags.contains(MethodAccessFlags::STATIC) => (name, MemberKind::StaticMethod),
                name => (name, MemberKind::Method),
            };
            // Clojure passes variable arguments as one array.
            class.add(name, kind, Arities::exactly(parameters.len()));
        }
        Some(class)
    }

    pub(crate) fn add(&mut self, name: &str, kind: MemberKind, arities: Arities) {
        // Overloads nearly always stand together.
        match self.members.last_mut().filter(|last| *last.name == *name && last.kind == kind) {
            Some(last) => last.arities = last.arities.or(arities),
            None => self.members.push(Member { name: name.into(), kind, arities }),
        }
    }
}
