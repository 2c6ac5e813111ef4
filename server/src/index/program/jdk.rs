//! The classes of the person's JDK, read from its image. No JVM is started.

use pillion_analysis::model::{Class, Known};
use ristretto_jimage::Image;
use std::path::{Path, PathBuf};

/// How the JDK's packages start. Libraries use all but the first too.
const PREFIXES: [&str; 8] = ["java.", "javax.", "jdk.", "sun.", "com.sun.", "org.w3c.", "org.xml.", "org.ietf."];

pub struct Jdk {
    image: Image,
    modules: Vec<String>,
}

impl Jdk {
    /// That of `JAVA_HOME`, or else that of the `java` on the PATH.
    pub fn find() -> Option<Self> {
        let named = std::env::var_os("JAVA_HOME").map(PathBuf::from);
        let on_path = || Some(dunce::canonicalize(which::which("java").ok()?).ok()?.ancestors().nth(2)?.to_owned());
        named.and_then(|home| Self::at(&home)).or_else(|| Self::at(&on_path()?)).or_else(newest_on_macos)
    }

    fn at(home: &Path) -> Option<Self> {
        let image = Image::from_file(&home.join("lib/modules")).ok()?;
        // A compressed image cannot be read.
        image.get_resource("/java.base/java/lang/Object.class").ok()?;
        let release = std::fs::read_to_string(home.join("release")).unwrap_or_default();
        let listed = release.lines().find_map(|line| line.strip_prefix("MODULES=")?.strip_circumfix('"', '"'));
        let modules = listed.map(|names| names.split(' ').map(String::from).collect());
        let modules = modules.or_else(|| Some(image.module_names().ok()?.into_iter().collect()))?;
        Some(Self { image, modules })
    }

    pub fn may_have(name: &str) -> bool {
        PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    /// By a path such as `java/util/List.class`.
    pub fn class(&self, resource: &str) -> Known<Class> {
        self.bytes(resource).map_or(Known::Missing, |bytes| Class::parse(&bytes).map_or(Known::Unseen, Known::Found))
    }

    pub fn bytes(&self, resource: &str) -> Option<Vec<u8>> {
        let found =
            self.modules.iter().find_map(|module| self.image.get_resource(&format!("/{module}/{resource}")).ok());
        found.map(|found| found.data().to_vec())
    }
}

/// There the `java` on the PATH is a stub, which picks the newest of these.
fn newest_on_macos() -> Option<Jdk> {
    let own = std::env::home_dir().map(|home| home.join("Library/Java/JavaVirtualMachines"));
    let folders = own.into_iter().chain(["/Library/Java/JavaVirtualMachines".into()]);
    let homes =
        folders.flat_map(|folder| folder.read_dir()).flatten().flatten().map(|it| it.path().join("Contents/Home"));
    let version = |home: &PathBuf| {
        let release = std::fs::read_to_string(home.join("release")).ok()?;
        release.split("JAVA_VERSION=\"").nth(1)?.split(['.', '"']).next()?.parse::<u32>().ok()
    };
    Jdk::at(&homes.max_by_key(version)?)
}
