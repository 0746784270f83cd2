//! A conda channel on loopback, with made-up releases of gcc.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rattler_digest::{Sha256, compute_bytes_digest};
use serde_json::{Map, json};

/// The body of a script that passes for gcc `version`. It compiles with `cc`, and its code for
/// `-Os` is that for `level`.
pub fn made_up_gcc(version: &str, level: &str) -> String {
    format!(
        r#"case " $* " in *" --version "*)
  echo "gcc (made up) {version}"; echo "Free Software Foundation"; exit ;;
esac
for word; do shift; [ "$word" = -Os ] && set -- "$@" {level} || set -- "$@" "$word"; done
exec {cc} "$@""#,
        cc = which::which("cc").unwrap().display()
    )
}

/// What the server does when it is asked for a package.
#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Whole,
    /// It sends a package that is sound, but not the one whose hash it has listed.
    Swapped,
    /// It sends half, and then hangs up.
    Broken,
    /// It sends half, and then nothing until the client goes.
    Stalled,
}

pub struct Channel {
    pub url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    files: HashMap<String, Vec<u8>>,
    delivery: Delivery,
    /// The target of each request so far, as its first line has it.
    requests: Vec<String>,
}

impl Channel {
    /// Each release is a version, and the level that its `-Os` stands for.
    pub fn with_gccs(releases: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let channel = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::new(Mutex::new(State {
                files: files(releases),
                delivery: Delivery::Whole,
                requests: Vec::new(),
            })),
        };

        let state = Arc::clone(&channel.state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        channel
    }

    pub fn deliver(&self, delivery: Delivery) {
        self.state.lock().unwrap().delivery = delivery;
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    /// How often a package has been asked for.
    pub fn downloads(&self) -> usize {
        let requests = self.requests();
        requests
            .iter()
            .filter(|target| target.ends_with(".conda"))
            .count()
    }
}

/// The channel's files, by their paths within it.
fn files(releases: &[(&str, &str)]) -> HashMap<String, Vec<u8>> {
    let platform = bloathound::conda::platform().unwrap();
    let name = format!("gcc_impl_{platform}");
    let mut files = HashMap::new();
    let mut records = Map::new();

    for (version, level) in releases {
        let file = format!("{name}-{version}-0.conda");
        let bytes = package(&name, version, level);
        let hash: String = (compute_bytes_digest::<Sha256>(&bytes).iter())
            .map(|byte| format!("{byte:02x}"))
            .collect();

        let mut record = index(&name, version);
        record["sha256"] = hash.into();
        record["size"] = bytes.len().into();
        records.insert(file.clone(), record);
        files.insert(
            format!("{platform}/{file}.swapped"),
            package(&name, version, "-O3"),
        );
        files.insert(format!("{platform}/{file}"), bytes);
    }

    for (subdir, records) in [(platform, records), ("noarch", Map::new())] {
        let list =
            json!({ "info": { "subdir": subdir }, "packages": {}, "packages.conda": records });
        files.insert(format!("{subdir}/repodata.json"), list.to_string().into());
    }
    files
}

fn index(name: &str, version: &str) -> serde_json::Value {
    json!({
        "name": name, "version": version, "build": "0", "build_number": 0, "depends": [],
        "subdir": bloathound::conda::platform().unwrap(),
    })
}

fn package(name: &str, version: &str, level: &str) -> Vec<u8> {
    use std::os::unix::fs::PermissionsExt;

    const COMPILER: &str = "bin/made-up-linux-gnu-gcc";

    let folder = tempfile::tempdir().unwrap();
    let paths =
        json!({ "paths_version": 1, "paths": [{ "_path": COMPILER, "path_type": "hardlink" }] });
    let contents = [
        (
            COMPILER,
            format!("#!/bin/sh\n{}\n", made_up_gcc(version, level)),
        ),
        ("info/index.json", index(name, version).to_string()),
        ("info/paths.json", paths.to_string()),
    ];

    let mut written = Vec::new();
    for (path, text) in contents {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        written.push(path);
    }

    let mut archive = std::io::Cursor::new(Vec::new());
    rattler_package_streaming::write::write_conda_package(
        &mut archive,
        folder.path(),
        &written,
        rattler_conda_types::compression_level::CompressionLevel::Lowest,
        None,
        &format!("{name}-{version}-0"),
        None,
        None,
    )
    .unwrap();
    archive.into_inner()
}

/// Answers the one request of a connection. As a proxy is asked for a whole address, it is one too.
fn serve(mut stream: TcpStream, state: &Mutex<State>) {
    let mut lines = BufReader::new(stream.try_clone().unwrap())
        .lines()
        .map_while(Result::ok);
    let head: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let Some([method, target, _]) = head
        .first()
        .and_then(|line| <[&str; 3]>::try_from(Vec::from_iter(line.split(' '))).ok())
    else {
        return;
    };

    let mut state = state.lock().unwrap();
    state.requests.push(target.to_owned());
    let delivery = if target.ends_with(".conda") {
        state.delivery
    } else {
        Delivery::Whole
    };
    let mut path = target
        .split_once("/conda-forge/")
        .map_or("", |(_, path)| path)
        .to_owned();
    if delivery == Delivery::Swapped {
        path += ".swapped";
    }
    let body = state.files.get(&path).cloned();
    drop(state);

    let status = if body.is_some() {
        "200 OK"
    } else {
        "404 Not Found"
    };
    let mut body = body.unwrap_or_default();
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        body.len()
    );
    if method == "HEAD" {
        body.clear();
    } else if matches!(delivery, Delivery::Broken | Delivery::Stalled) {
        body.truncate(body.len() / 2);
    }

    // The client may have hung up by now.
    let _ = stream.write_all(&[head.as_bytes(), &body].concat());
    if delivery == Delivery::Stalled {
        lines.for_each(drop);
    }
}
