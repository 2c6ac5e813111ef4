//! How a namespace's name is spelt as a Java package and as a path.

/// The package of the classes that a namespace makes: `my-shop.cart` gives `my_shop.cart`.
pub fn package_of(namespace: &str) -> String {
    namespace.replace('-', "_")
}

/// Where `require` looks for a namespace, without the ending: `my-shop.cart` gives `my_shop/cart`.
pub fn stem_of(namespace: &str) -> String {
    package_of(namespace).replace('.', "/")
}

/// The namespace that is usually meant by a package or a stem.
pub fn namespace_of(spelling: &str) -> String {
    spelling.replace('/', ".").replace('_', "-")
}
