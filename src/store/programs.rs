//! Programs, the chains that they form, and the blobs that hold their files.

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::Arc;

use anyhow::{Context, Result};
use rusqlite::{Connection, Row, named_params, params};

use super::sql::{self, Json};
use super::{Store, Writer};
use crate::domain::{Author, File, LARGEST_ARTIFACT, Language, Origin, Program, ProgramId};

/// Once a chain's tree has so many programs, no more branches are added to it.
const LARGEST_TREE: usize = 400;

/// Of the children of one program, only so many of the latest are in a tree.
const MOST_CHILDREN: u32 = 200;

/// How many hexadecimal digits of its hash name a blob.
const HASH_DIGITS: usize = 32;

/// The fastest of zstd's usual levels.
const COMPRESSION_LEVEL: i32 = 1;

/// A program's place in a chain.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub id: ProgramId,
    pub origin: Origin,
    /// A program that was stored later has a higher serial.
    pub serial: i64,
}

impl Link {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: sql::id(row, "id")?,
            origin: sql::json(row, "origin")?,
            serial: row.get("rowid")?,
        })
    }

    /// Whether a generator started chains from this program.
    fn is_seed(&self) -> bool {
        self.origin.parent.is_none() && self.origin.author.generator().is_some()
    }
}

impl Store {
    pub fn program(&self, id: &ProgramId) -> Result<Arc<Program>> {
        self.read(|db| program(db, id))
    }

    /// The chain from its root to `id`, and then its branches. Those nearest to `id` come first,
    /// and each program comes after its parent.
    pub fn tree(&self, id: &ProgramId) -> Result<Vec<Link>> {
        self.read(|db| {
            let mut tree = chain_to(db, id)?;
            add_branches(db, &mut tree, id)?;
            Ok(tree)
        })
    }
}

impl Writer<'_> {
    /// Stores a program. One that is there already keeps its first origin, so that chains have no
    /// cycles.
    pub fn put_program(&self, program: &Program) -> Result<()> {
        let id = program.id();
        if self.exists("SELECT 1 FROM programs WHERE id = ?", id.as_str())? {
            return Ok(());
        }

        let mut files = Vec::new();
        for file in program.files() {
            files.push([file.name.clone(), self.put_blob(&file.bytes)?]);
        }

        let statement = "
            INSERT INTO programs (id, parent, language, context, origin, files)
            VALUES (:id, :parent, :language, :context, :origin, :files)";
        let language = program.language();
        let context = program.context().to_vec();
        let values = named_params! {
            ":id": id.as_str(),
            ":parent": program.origin.parent.as_ref().map(ProgramId::as_str),
            ":language": Json(&language),
            ":context": Json(&context),
            ":origin": Json(&program.origin),
            ":files": Json(&files),
        };
        self.run(statement, values)?;
        Ok(())
    }

    /// Stores `bytes` unless they are there already, and returns the hash that names them.
    pub(super) fn put_blob(&self, bytes: &[u8]) -> Result<String> {
        let hash = hash(bytes);

        if !self.exists("SELECT 1 FROM blobs WHERE hash = ?", &hash)? {
            self.run(
                "INSERT INTO blobs (hash, bytes) VALUES (?, ?)",
                params![hash, pack(bytes)?],
            )?;
        }
        Ok(hash)
    }

    /// Whether `query` finds a row for this key.
    fn exists(&self, query: &str, key: &str) -> Result<bool> {
        Ok(sql::first(&self.0, query, [key], |_| Ok(()))?.is_some())
    }
}

/// Loads a program with all its files.
pub(super) fn program(db: &Connection, id: &ProgramId) -> Result<Arc<Program>> {
    let query = "SELECT * FROM programs WHERE id = ?";
    let stored = sql::first(db, query, [id.as_str()], StoredProgram::read)?
        .with_context(|| format!("the workspace has no program {id}"))?;

    let load = |[name, hash]: [String; 2]| anyhow::Ok(File::new(name, blob(db, &hash)?));
    let mut files = stored.files.into_iter();
    let main = files
        .next()
        .context("a program in the workspace has no files")?;
    let main = load(main)?;
    let headers = files.map(load).collect::<Result<_>>()?;

    let program = Program::new(
        stored.language,
        main,
        headers,
        stored.context,
        stored.origin,
    );
    Ok(Arc::new(program))
}

/// A row of `programs`, which only names its files.
struct StoredProgram {
    language: Language,
    context: Vec<String>,
    origin: Origin,
    /// The name and the hash of each file, the main one first.
    files: Vec<[String; 2]>,
}

impl StoredProgram {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            language: sql::json(row, "language")?,
            context: sql::json(row, "context")?,
            origin: sql::json(row, "origin")?,
            files: sql::json(row, "files")?,
        })
    }
}

/// A program and its stored ancestors, the root first.
fn chain_to(db: &Connection, last: &ProgramId) -> Result<Vec<Link>> {
    let query = "SELECT rowid, id, origin FROM programs WHERE id = ?";

    let mut chain = Vec::new();
    let mut seen = HashSet::new();
    let mut next = Some(last.clone());
    while let Some(id) = next {
        // A damaged workspace could have a cycle.
        if !seen.insert(id.clone()) {
            break;
        }
        let Some(link) = sql::first(db, query, [id.as_str()], Link::read)? else {
            break;
        };
        next = link.origin.parent.clone();
        chain.push(link);
    }

    chain.reverse();
    Ok(chain)
}

/// Adds the other descendants of the programs in `tree`, which so far is the chain to `last`.
fn add_branches(db: &Connection, tree: &mut Vec<Link>, last: &ProgramId) -> Result<()> {
    let mut seen: HashSet<ProgramId> = tree.iter().map(|link| link.id.clone()).collect();
    let mut unvisited: Vec<usize> = (0..tree.len()).collect();

    while tree.len() < LARGEST_TREE
        && let Some(index) = unvisited.pop()
    {
        // A campaign hangs hundreds of chains on each seed, and they are no part of this one.
        let parent = &tree[index];
        let is_shared = parent.is_seed() && parent.id != *last;

        for child in children(db, &parent.id)? {
            let belongs = !is_shared || child.origin.author == Author::User;
            if belongs && seen.insert(child.id.clone()) {
                unvisited.push(tree.len());
                tree.push(child);
            }
        }
    }
    Ok(())
}

/// A program's latest children, in the order in which they were stored.
fn children(db: &Connection, parent: &ProgramId) -> Result<Vec<Link>> {
    let query = format!(
        "SELECT rowid, id, origin FROM programs
        WHERE parent = ?
        ORDER BY rowid DESC
        LIMIT {MOST_CHILDREN}"
    );

    let mut children = sql::rows(db, &query, [parent.as_str()], Link::read)?;
    children.reverse();
    Ok(children)
}

/// The bytes that are stored under this hash.
pub(super) fn blob(db: &Connection, hash: &str) -> Result<Vec<u8>> {
    let query = "SELECT bytes FROM blobs WHERE hash = ?";
    let packed: Option<Vec<u8>> = sql::first(db, query, [hash], |row| row.get(0))?;

    unpack(&packed.unwrap_or_default()).context("a file in the workspace is damaged")
}

/// The name under which a blob is stored.
pub(super) fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..HASH_DIGITS].to_owned()
}

pub(super) fn pack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(bytes, COMPRESSION_LEVEL)
}

/// `None` if the bytes are damaged, or unpack to more than anything that is ever stored.
pub(super) fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let decoder = zstd::Decoder::with_buffer(packed).ok()?;
    let mut limited = decoder.take(LARGEST_ARTIFACT as u64 + 1);

    let mut bytes = Vec::new();
    limited.read_to_end(&mut bytes).ok()?;
    (bytes.len() <= LARGEST_ARTIFACT).then_some(bytes)
}
