use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result};
use rusqlite::{Connection, params};

use super::sql::{Json, first, json, rows};
use super::{Store, Writer};
use crate::domain::{Author, File, LARGEST_ARTIFACT, Origin, Program, ProgramId};

/// The most programs that one chain's tree is shown with.
const LARGEST_TREE: usize = 400;

/// A program's place in a chain.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub id: ProgramId,
    pub origin: Origin,
    /// A program stored later has a higher one.
    pub serial: i64,
}

impl Writer<'_> {
    pub(super) fn put_blob(&self, bytes: &[u8]) -> Result<String> {
        let hash = hash(bytes);
        if first(
            &self.0,
            "SELECT 1 FROM blobs WHERE hash = ?",
            [&hash],
            |_| Ok(()),
        )?
        .is_none()
        {
            self.run(
                "INSERT INTO blobs VALUES (?, ?)",
                params![hash, zstd::bulk::compress(bytes, 1)?],
            )?;
        }
        Ok(hash)
    }

    /// A program that is there already keeps its first origin, so chains have no cycles.
    pub fn put_program(&self, program: &Program) -> Result<()> {
        if first(
            &self.0,
            "SELECT 1 FROM programs WHERE id = ?",
            [program.id().as_str()],
            |_| Ok(()),
        )?
        .is_some()
        {
            return Ok(());
        }
        let files: Vec<[String; 2]> = program
            .files()
            .map(|file| Ok([file.name.clone(), self.put_blob(&file.bytes)?]))
            .collect::<Result<_>>()?;
        let language = program.language();
        let context = program.context().to_vec();
        let parent = program.origin.parent.as_ref().map(ProgramId::as_str);
        let values = params![
            program.id().as_str(),
            parent,
            Json(&language),
            Json(&context),
            Json(&program.origin),
            Json(&files)
        ];
        self.run("INSERT INTO programs VALUES (?, ?, ?, ?, ?, ?)", values)
            .map(drop)
    }
}

pub(super) fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

pub(super) fn blob(db: &Connection, hash: &str) -> Result<Vec<u8>> {
    let packed: Option<Vec<u8>> = first(
        db,
        "SELECT bytes FROM blobs WHERE hash = ?",
        [hash],
        |row| row.get(0),
    )?;
    unpack(&packed.unwrap_or_default()).context("a file in the workspace is damaged")
}

/// `None` if it is damaged, or larger than anything that is stored.
pub(super) fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    zstd::Decoder::with_buffer(packed)
        .ok()?
        .take(LARGEST_ARTIFACT as u64 + 1)
        .read_to_end(&mut bytes)
        .ok()?;
    (bytes.len() <= LARGEST_ARTIFACT).then_some(bytes)
}

pub(super) fn program(db: &Connection, id: &ProgramId) -> Result<Arc<Program>> {
    let read = |row: &rusqlite::Row| {
        Ok((
            json(row, "language")?,
            json(row, "context")?,
            json(row, "origin")?,
            json::<Vec<[String; 2]>>(row, "files")?,
        ))
    };
    let (language, context, origin, files) = first(
        db,
        "SELECT * FROM programs WHERE id = ?",
        [id.as_str()],
        read,
    )?
    .with_context(|| format!("the workspace has no program {id}"))?;
    let mut files = files
        .into_iter()
        .map(|[name, hash]| Ok(File::new(name, blob(db, &hash)?)));
    let main = files
        .next()
        .context("a program in the workspace has no files")??;
    Ok(Arc::new(Program::new(
        language,
        main,
        files.collect::<Result<_>>()?,
        context,
        origin,
    )))
}

impl Store {
    pub fn program(&self, id: &ProgramId) -> Result<Arc<Program>> {
        self.read(|db| program(db, id))
    }

    /// The chain from its root to `id`, and then its branches: those nearest to `id` first, each after its parent.
    pub fn tree(&self, id: &ProgramId) -> Result<Vec<Link>> {
        let link = |row: &rusqlite::Row| {
            Ok(Link {
                id: super::sql::id(row, "id")?,
                origin: json(row, "origin")?,
                serial: row.get("rowid")?,
            })
        };
        self.read(|db| {
            let (mut tree, mut seen) = (Vec::new(), HashSet::new());
            let mut next = Some(id.clone());
            while let Some(id) = next.take().filter(|id| seen.insert(id.clone())) {
                let found = first(db, "SELECT rowid, id, origin FROM programs WHERE id = ?", [id.as_str()], link)?;
                next = found.as_ref().and_then(|link| link.origin.parent.clone());
                tree.splice(0..0, found);
            }
            // A campaign hangs hundreds of chains on each seed, and they are no part of this one.
            let is_shared = |link: &&Link| {
                link.origin.parent.is_none()
                    && link.id != *id
                    && link.origin.author.generator().is_some()
            };
            let mut open: Vec<(ProgramId, bool)> =
                tree.iter().map(|link| (link.id.clone(), is_shared(&link))).collect();
            while let Some((parent, shared)) = open.pop().filter(|_| tree.len() < LARGEST_TREE) {
                let children = rows(
                    db,
                    "SELECT rowid, id, origin FROM programs WHERE parent = ? ORDER BY rowid DESC LIMIT 200",
                    [parent.as_str()],
                    link,
                )?;
                for child in children
                    .into_iter()
                    .rev()
                    .filter(|child| (!shared || child.origin.author == Author::User) && seen.insert(child.id.clone()))
                {
                    open.push((child.id.clone(), false));
                    tree.push(child);
                }
            }
            Ok(tree)
        })
    }
}
