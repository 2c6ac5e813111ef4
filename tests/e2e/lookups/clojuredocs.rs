//! ClojureDocs, from a small export served on loopback.

use super::*;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, SystemTime};

fn export(example: &str) -> String {
    let var = |ns: &str, name: &str, doc: &str| json!({"ns": ns, "name": name, "doc": doc, "examples": null});
    let long = Vec::from_iter((0..3).map(|n| json!({"body": format!("{n}").repeat(4000)})));
    let map = json!({"ns": "clojure.core", "name": "map", "doc": "Applies f.", "arglists": ["f coll"],
        "examples": [{"body": example}], "notes": [{"body": "It is lazy."}],
        "see-alsos": [{"to-var": {"ns": "clojure.core", "name": "mapv"}}]});
    let vars = json!([map, var("clojure.string", "join", "Puts a separator between."), var("clojure.set", "join", "Of relations."),
        {"ns": "clojure.core", "name": "for", "examples": long}]);
    json!({"vars": vars}).to_string()
}

/// A web server that answers only when the test tells it to.
struct Site(TcpListener);

impl Site {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn client(&self, project: &Project) -> Client {
        let url = format!("http://{}/export.json", self.0.local_addr().unwrap());
        Client::connect(
            project.command(PILLION).arg("mcp").env("PILLION_CLOJUREDOCS", url).env("NO_PROXY", "127.0.0.1"),
        )
    }

    fn request(&self) -> TcpStream {
        let (stream, _) = self.0.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream
    }

    /// Returns once the client has hung up.
    fn answer(&self, status: &str, body: &str) {
        let mut stream = self.request();
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
            .unwrap();
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
    }
}

fn docs(client: &mut Client, symbol: &str) -> String {
    client.ok("clojuredocs", json!({"symbol": symbol}))
}

#[test]
fn a_var_has_its_page_and_a_word_is_searched() {
    let project = shop();
    project.write(project.home.join("clojuredocs.json"), export("(map inc [1])"));
    let mut client = project.mcp(&[]);
    let page = docs(&mut client, "map");
    page.has("clojure.core/map ([f coll])\nApplies f.\nsee also: mapv")
        .has("example 1:\n(map inc [1])")
        .has("It is lazy.");
    assert_eq!(docs(&mut client, "cljs.core/map"), page);
    assert_eq!(docs(&mut client, "str/join"), docs(&mut client, "clojure.string/join"));
    docs(&mut client, "join").has("clojure.set/join Of relations.\nclojure.string/join");
    docs(&mut client, "Separator puts").has("clojure.string/join").lacks("clojure.set");
    docs(&mut client, "shop.price/sum").has("Adds prices.").has("no entry");
    docs(&mut client, "for").has("[page 1 of 3");
    client.ok("clojuredocs", json!({"symbol": "for", "page": 3})).has("example 3:").lacks("[page");
    client.err("clojuredocs", json!({"symbol": "zebra"})).has("nothing on `zebra`");
    client.request("resources/read", json!({"uri": "pillion://clojuredocs/map"})).to_string().has("It is lazy.");
}

#[test]
fn a_silent_site_gives_the_docstring_and_the_reason() {
    let (project, site) = (Project::new(), Site::new());
    let mut client = site.client(&project);
    docs(&mut client, "map").has("Returns a lazy sequence").has("not available: its server has not answered");
    site.answer("503 Busy", "");
    wait_until("the download is tried again", || {
        site.0.set_nonblocking(true).unwrap();
        docs(&mut client, "map");
        site.0.accept().is_ok()
    });
}

#[test]
fn the_cache_is_replaced_only_by_a_good_download() {
    let (project, site) = (Project::new(), Site::new());
    let mut client = site.client(&project);
    client.start("clojuredocs", json!({"symbol": "map"}));
    site.answer("200 OK", &export("first"));
    wait_until("the download is read", || docs(&mut client, "map").contains("first"));
    docs(&mut site.client(&project), "map").has("first");

    let cache = project.home.join(".cache/pillion").read_dir().unwrap().next().unwrap().unwrap().path();
    let long_ago = SystemTime::now() - Duration::from_secs(30 * 24 * 3600);
    std::fs::File::open(&cache).unwrap().set_modified(long_ago).unwrap();
    let too_few = json!({"vars": [{"ns": "a", "name": "b"}]}).to_string();
    let mut refused = Vec::new();
    for (status, body) in [("200 OK", "<html>Sign in</html>"), ("200 OK", &too_few), ("500 Oops", &export("failed"))] {
        let mut client = site.client(&project);
        docs(&mut client, "map").has("first");
        site.answer(status, body);
        refused.push(client);
    }
    let mut client = site.client(&project);
    docs(&mut client, "map").has("first");
    assert_eq!(project.read(&cache), export("first"));
    site.answer("200 OK", &export("second"));
    wait_until("the refresh is read", || docs(&mut client, "map").contains("second"));
}
