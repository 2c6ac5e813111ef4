//! A compiled class in words, with the types that a caller needs.

use cafebabe::descriptors::{FieldDescriptor, FieldType, ReturnDescriptor};
use cafebabe::{ClassAccessFlags, FieldAccessFlags, MethodAccessFlags, ParseOptions};

pub struct Signatures {
    pub is_interface: bool,
    /// What it extends and implements.
    pub supers: Vec<String>,
    pub members: Vec<Signature>,
}

pub struct Signature {
    /// As it follows the class and a slash: `new`, `valueOf` or `.length`.
    pub name: String,
    /// `(String, int) -> char[]` for a method, and its type for a field.
    pub types: String,
}

impl Signatures {
    /// The public members of a class file.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let file = cafebabe::parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(false)).ok()?;
        let mut members = Vec::new();
        for field in file.fields.iter().filter(|field| field.access_flags.contains(FieldAccessFlags::PUBLIC)) {
            let dot = if field.access_flags.contains(FieldAccessFlags::STATIC) { "" } else { ".-" };
            members.push(Signature { name: format!("{dot}{}", field.name), types: type_of(&field.descriptor) });
        }
        for method in &file.methods {
            let is = |flag| method.access_flags.contains(flag);
            if !is(MethodAccessFlags::PUBLIC) || is(MethodAccessFlags::SYNTHETIC) || method.name == "<clinit>" {
                continue;
            }
            let mut types =
                format!("({})", Vec::from_iter(method.descriptor.parameters.iter().map(type_of)).join(", "));
            if let ReturnDescriptor::Return(result) = &method.descriptor.return_type {
                types += &format!(" -> {}", type_of(result));
            }
            let name = match &*method.name {
                "<init>" => "new".into(),
                name if is(MethodAccessFlags::STATIC) => name.into(),
                name => format!(".{name}"),
            };
            members.push(Signature { name, types });
        }
        let supers = file.super_class.iter().chain(&file.interfaces).map(|name| name.replace('/', ".")).collect();
        Some(Self { is_interface: file.access_flags.contains(ClassAccessFlags::INTERFACE), supers, members })
    }
}

fn type_of(descriptor: &FieldDescriptor) -> String {
    let name = match &descriptor.field_type {
        FieldType::Object(class) => class.replace('/', ".").trim_prefix("java.lang.").to_owned(),
        FieldType::Integer => "int".into(),
        primitive => format!("{primitive:?}").to_lowercase(),
    };
    name + &"[]".repeat(descriptor.dimensions.into())
}
