//! A jar's table of contents, and the way to one entry. The file is open only while it is read.

use anyhow::{Context, Result};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

pub struct Jar {
    pub path: PathBuf,
    /// The names of its Clojure and EDN files.
    pub sources: Vec<String>,
    /// Those and its classes by the hash of their names, each with whether it is compressed.
    entries: FxHashMap<u64, (ZipArchiveEntryWayfinder, bool)>,
}

impl Jar {
    pub fn open(path: &Path) -> Result<Self> {
        let (archive, mut buffer) = archive(path)?;
        let mut jar = Self { path: path.to_owned(), sources: Vec::new(), entries: FxHashMap::default() };
        let mut listing = archive.entries(&mut buffer);
        while let Some(entry) = listing.next_entry()? {
            let name = entry.file_path();
            let name: &[u8] = name.as_ref();
            let is_source = [".clj", ".cljs", ".cljc", ".bb", ".edn"].iter().any(|it| name.ends_with(it.as_bytes()));
            if is_source || name.ends_with(b".class") || name == MANIFEST.as_bytes() {
                let is_compressed = entry.compression_method() != CompressionMethod::STORE;
                jar.entries.insert(xxh3_64(name), (entry.wayfinder(), is_compressed));
            }
            jar.sources.extend(is_source.then(|| String::from_utf8_lossy(name).into_owned()));
        }
        Ok(jar)
    }

    /// The jars that its manifest adds to any classpath that it is on.
    pub fn companions(&self) -> Vec<PathBuf> {
        let manifest = self.read(MANIFEST, |bytes| Ok(std::io::read_to_string(bytes.take(1 << 20))?));
        let manifest = manifest.unwrap_or_default().replace('\r', "").replace("\n ", "");
        let listed = manifest.lines().find_map(|line| line.strip_prefix("Class-Path:")).unwrap_or_default();
        listed.split_whitespace().map(|name| self.path.with_file_name("").join(name.trim_prefix("file:"))).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(&xxh3_64(name.as_bytes()))
    }

    /// Hands `take` the bytes of an entry.
    pub fn read<T>(&self, name: &str, take: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let &(place, is_compressed) = self.entries.get(&xxh3_64(name.as_bytes())).context("it is not in its jar")?;
        let (archive, _) = archive(&self.path)?;
        let entry = archive.get_entry(place)?;
        if is_compressed {
            take(&mut flate2::read::DeflateDecoder::new(entry.reader()))
        } else {
            take(&mut entry.reader())
        }
    }
}

fn archive(path: &Path) -> Result<(ZipArchive<rawzip::FileReader>, Vec<u8>)> {
    anyhow::ensure!(path.is_file(), "it is not a file");
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    Ok((ZipArchive::from_file(File::open(path)?, &mut buffer)?, buffer))
}
