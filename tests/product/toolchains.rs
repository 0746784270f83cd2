//! Installing and removing compilers.

use std::fs;
use std::process::Stdio;

use crate::support::channel::{Channel, Delivery, made_up_gcc};
use crate::support::home::{Home, eventually, interrupt, ran};
use crate::support::terminal::Terminal;

/// No real gcc has such a version, so none on `PATH` gets in the way.
pub const RELEASES: [(&str, &str); 6] = [
    ("91.1.0", "-Os"),
    ("92.1.0", "-Os"),
    ("93.1.0", "-Os"),
    ("93.2.0", "-O0"),
    ("93.3.0", "-O0"),
    ("94.1.0", "-O0"),
];

pub const PROGRAM: &str = "int f(int *a, int n) { int s = 0; while (n--) s += *a++; return s; }\n";

/// A user whose mirror has [`RELEASES`].
pub fn with_mirror() -> (Home, Channel) {
    let home = Home::new();
    let channel = Channel::with_gccs(&RELEASES);

    home.write(".condarc", format!("channel_alias: {}\n", channel.url));
    home.write("f.c", PROGRAM);
    (home, channel)
}

pub fn installed(home: &Home) -> Vec<String> {
    let rows = home.json("toolchain list").rows();
    let ours = rows.iter().filter(|row| row["managed"] == true);
    ours.map(|row| row["version"].as_str().unwrap().to_owned())
        .collect()
}

/// The version of the compiler that a build gets by this name, with the folder `bin` on `PATH`.
fn version_of(home: &Home, name: &str) -> serde_json::Value {
    let line = format!("check f.c --json --suspect '{name} -Os' --reference 'cc -Os'");
    let checked = ran(home.command(&line).env("PATH", home.search_path("bin")));
    checked.last()["suspect"]["version"].clone()
}

fn assert_nothing_is_half_there(home: &Home) {
    let partial = home.path("data/bloathound/toolchains/partial");

    eventually("no partial files are left", || {
        fs::read_dir(&partial).unwrap().next().is_none()
    });
    assert_eq!(installed(home), [""; 0]);
}

#[test]
fn releases_are_installed_called_by_name_and_removed() {
    let (home, channel) = with_mirror();
    assert_eq!(installed(&home), [""; 0]);
    assert_eq!(channel.requests(), [""; 0]);

    let first = home.json("toolchain install gcc@92..93 gcc@latest gcc@93.1.0");
    assert_eq!(first.code, 0, "{}", first.err);
    assert_eq!(installed(&home), ["94.1.0", "93.3.0", "93.1.0", "92.1.0"]);

    // One on `PATH` wins by its major version, and never by its full one.
    assert_eq!(version_of(&home, "gcc-93"), "93.3.0");
    home.script("bin/gcc-93", &made_up_gcc("93.9.9", "-Os"));
    home.script("bin/gcc-93.1.0", &made_up_gcc("93.9.9", "-Os"));
    assert_eq!(version_of(&home, "gcc-93"), "93.9.9");
    assert_eq!(version_of(&home, "gcc-93.1.0"), "93.1.0");
    fs::remove_dir_all(home.path("bin")).unwrap();

    let requests = channel.requests().len();
    let again = home.json("toolchain install gcc@92..94");
    assert!(again.rows().iter().all(|row| row["new"] == false));
    assert_eq!(channel.requests().len(), requests);

    assert_eq!(home.run("toolchain remove gcc@93.3.0 gcc@91").code, 2);
    assert_eq!(home.run("toolchain remove gcc@93.3.0 gcc@latest").code, 0);
    assert_eq!(installed(&home), ["93.1.0", "92.1.0"]);
    assert_eq!(version_of(&home, "gcc-93"), "93.1.0");
}

#[test]
fn a_release_that_does_not_exist_is_refused_before_any_download() {
    let (home, channel) = with_mirror();

    let refused = home.run("toolchain install gcc@91 gcc@5");

    assert_eq!(refused.code, 2);
    assert!(refused.err.contains("has no gcc@5"), "{}", refused.err);
    assert!(
        refused.err.contains("gcc 91.1.0 to 94.1.0"),
        "{}",
        refused.err
    );
    assert_eq!(channel.downloads(), 0);
}

#[test]
fn a_wrong_hash_or_a_lost_connection_installs_nothing() {
    for delivery in [Delivery::Swapped, Delivery::Broken] {
        let (home, channel) = with_mirror();
        channel.deliver(delivery);

        let failed = home.run("toolchain install gcc@91");
        assert_eq!(failed.code, 2);
        assert!(
            failed.err.contains("can't install gcc 91.1.0"),
            "{}",
            failed.err
        );
        assert_nothing_is_half_there(&home);

        channel.deliver(Delivery::Whole);
        assert_eq!(home.run("toolchain install gcc@91").code, 0);
    }
}

#[test]
fn an_installation_that_is_interrupted_or_killed_leaves_nothing() {
    let (home, channel) = with_mirror();
    channel.deliver(Delivery::Stalled);
    let start = |downloads| {
        let child = home.command("toolchain install gcc@91").spawn().unwrap();
        eventually("the download has begun", || {
            channel.downloads() >= downloads
        });
        child
    };

    let mut interrupted = start(1);
    interrupt(&interrupted);
    assert_eq!(interrupted.wait().unwrap().code(), Some(130));
    assert_nothing_is_half_there(&home);

    let mut killed = start(channel.downloads() + 1);
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_nothing_is_half_there(&home);
}

#[test]
fn two_installations_at_once_download_each_release_once() {
    let (home, channel) = with_mirror();

    let children = ["gcc@91..93", "gcc@92..94"].map(|spec| {
        let mut command = home.command(&format!("toolchain install {spec}"));
        command.stdout(Stdio::null()).spawn().unwrap()
    });

    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(installed(&home), ["94.1.0", "93.3.0", "92.1.0", "91.1.0"]);
    assert_eq!(channel.downloads(), 4);
}

#[test]
fn offline_it_says_so_and_keeps_its_password_to_itself() {
    let (home, _channel) = with_mirror();
    home.run("toolchain install gcc@91");
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    home.write(
        ".condarc",
        format!("channel_alias: http://me:hunter2@{closed}"),
    );

    let failed = home.run("toolchain install gcc@92");

    assert_eq!(failed.code, 2);
    assert!(failed.err.contains("you may be offline"), "{}", failed.err);
    assert!(!failed.err.contains("hunter2"), "{}", failed.err);
    assert_eq!(home.run("toolchain install gcc@91").code, 0);
    assert_eq!(version_of(&home, "gcc-91"), "91.1.0");
}

#[test]
fn the_proxy_of_a_condarc_is_used() {
    let (home, channel) = with_mirror();
    let condarc = format!(
        "channel_alias: http://mirror.invalid\nproxy_servers:\n  http: {}",
        channel.url
    );
    home.write(".condarc", condarc);

    assert_eq!(home.run("toolchain install gcc@91").code, 0);
    assert!(channel.requests()[0].starts_with("http://mirror.invalid/"));
}

#[test]
fn the_explorer_installs_a_release_and_its_campaign_takes_that_up() {
    let (home, _channel) = with_mirror();
    let mut terminal = Terminal::start(
        &home,
        "--language c --generator builtin --no-triage",
        (100, 30),
    );

    terminal.see("t lists toolchains");
    terminal.press("t").see("install others").press("others\r");
    terminal.see("Install, such as").press("gcc@93..94\r");
    terminal.see("installed: gcc 93.3.0, gcc 94.1.0");

    eventually("the newest gcc is the only one that is suspected", || {
        let comparisons = home.json("campaign").last()["comparisons"].clone();
        let suspects = comparisons.as_array().into_iter().flatten();
        let mut suspects = suspects
            .filter_map(|one| one["suspect"].as_str())
            .filter(|build| build.starts_with("gcc"))
            .peekable();
        suspects.peek().is_some() && suspects.all(|build| build == "gcc-94 -Os")
    });

    terminal.press("t").see("gcc-93, installed").press("93.3\r");
    terminal
        .see("Remove it?")
        .press("y")
        .see("gcc 93.3.0 is removed");
    assert_eq!(terminal.press("q").end(), 0);
}

#[test]
#[ignore = "needs conda-forge"]
fn real_releases_compile_c_and_cpp_with_sanitizers_and_need_nothing_else() {
    let home = Home::new();
    home.write("f.c", PROGRAM);
    home.write(
        "f.cpp",
        "#include <vector>\nint f(std::vector<int> &v) { return v.at(1); }\n",
    );
    let installed = home.run("toolchain install gcc@13 clang@13 clang@17 clang@23");
    assert_eq!(installed.code, 0, "{}", installed.err);

    // Some builds of clang 13 are those of the Cling project.
    let packages = home.shell("ls data/bloathound/toolchains/clang-13*/conda-meta");
    assert!(!packages.out.contains("cling"), "{}", packages.out);

    for (file, compiler) in [
        ("f.c", "clang-17"),
        ("f.cpp", "clang++-17"),
        ("f.c", "gcc-13"),
        ("f.c", "clang-23"),
        ("f.cpp", "g++-13"),
        ("f.cpp", "clang++-23"),
    ] {
        let builds = format!("--suspect '{compiler} -O0' --reference '{compiler} -Os'");
        let line = format!("check {file} --json --validate {builds}");

        let checked = ran(home.command(&line).env("PATH", home.path("nothing"))).last();

        assert_eq!(checked["verdict"], "size", "{checked}");
        if file == "f.c" {
            assert_eq!(checked["validity"], "clean", "{checked}");
        }
    }
}
