//! Builds that link, and the images that they make.

use crate::support::home::Home;

const FIRST: &str = "static int helper(int a) { return a + 1; }
int second(int);
int main(int count, char **words) { return helper(count) + second(count); }
";
const SECOND: &str = "static int helper(int a) { return a * a * a / 7 + a % 13; }
int second(int a) { return helper(a); }
";

fn project() -> Home {
    let home = Home::new();
    home.write("first.c", FIRST);
    home.write("second.c", SECOND);
    home
}

#[test]
fn two_statics_of_one_name_stay_two() {
    let home = project();
    let builds = "--suspect 'cc -O0 second.c -o {image}' --reference 'cc -O1 -fno-inline second.c -o {image}'";

    let checked = home.json(&format!("check first.c --save {builds}")).last();

    let functions = &checked["suspect"]["functions"];
    let [small, large] =
        ["helper (first.c)", "helper (second.c)"].map(|name| functions[name].as_u64().unwrap());
    assert!(
        0 < small && small < large && functions["helper"].is_null(),
        "{functions}"
    );

    let id = checked["id"].as_str().unwrap();
    assert_eq!(
        home.json(&format!("show {id}")).last()["suspect"]["functions"],
        *functions
    );
    let listing = home.run(&format!("show {id} --assembly")).out;
    assert!(
        listing.contains("\nhelper (first.c):") && listing.contains("\nhelper (second.c):"),
        "{listing}"
    );
}

#[test]
fn a_build_that_says_it_links_must_link() {
    let refused =
        project().run("check first.c --suspect 'cc -O0 -c -o {image}' --reference 'cc -Os'");

    assert_eq!(refused.code, 2);
    assert!(
        refused.err.contains("places {image}, but wrote an object"),
        "{}",
        refused.err
    );
}
