//! Examples of each refusal, and seeded fuzzing of the screen.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use std::assert_matches;

fn screen(limit: usize, input: &[u8], chunk: usize) -> Vec<Screened> {
    let mut screen = Screen(Lines::with_limit(limit));
    let mut verdicts: Vec<_> = input.chunks(chunk).flat_map(|bytes| screen.push(bytes)).collect();
    verdicts.extend(screen.finish());
    verdicts
}

fn refusal(limit: usize, input: &[u8]) -> Value {
    match screen(limit, input, 7).as_slice() {
        [Screened::Refused(reply)] => serde_json::from_slice(reply).unwrap(),
        other => panic!("{} gave {other:?}", String::from_utf8_lossy(input)),
    }
}

#[test]
fn each_bad_line_gets_an_error_under_its_id() {
    let deep =
        format!(r#"{{"jsonrpc":"2.0","method":"m","params":{{"a":{}{}}},"id":9}}"#, "[".repeat(500), "]".repeat(500));
    let cases: &[(&[u8], i32, Value)] = &[
        (b"POST / HTTP/1.1", -32700, Value::Null),
        (br#"{"jsonrpc":"2.0","id":1,"method":"#, -32700, json!(1)),
        (br#"{"jsonrpc":"2.0","method":"m","params":{"id":5,"code":"\ud83d"},"id":"a,}"}"#, -32700, json!("a,}")),
        (br#"{"jsonrpc":"2.0","id":2,"method":"m","other":"\udc00"}"#, -32700, json!(2)),
        (b"{\"jsonrpc\":\"2.0\",\"method\":\"\xff\", \"id\" : 3}", -32700, json!(3)),
        (deep.as_bytes(), -32700, json!(9)),
        (br#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#, -32600, Value::Null),
        (b"42", -32600, Value::Null),
        (br#"{"id":4,"method":"ping"}"#, -32600, json!(4)),
        (br#"{"jsonrpc":"2.0","id":5}"#, -32600, json!(5)),
        (br#"{"jsonrpc":"2.0","id":6,"method":7}"#, -32600, json!(6)),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, -32600, Value::Null),
        (br#"{"jsonrpc":"2.0","id":1,"id":1,"method":"ping"}"#, -32600, json!(1)),
        (br#"{"jsonrpc":"2.0","id":7,"method":"m","params":[1]}"#, -32602, json!(7)),
        (br#"{"jsonrpc":"2.0","id":8,"result":{"a":"\ud83d"}}"#, -32700, Value::Null),
    ];
    for (line, code, id) in cases {
        let reply = refusal(MAX_LINE, line);
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), id), "{}", String::from_utf8_lossy(line));
    }
}

#[test]
fn a_bom_crlf_and_blank_lines_change_nothing() {
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    let clean = screen(MAX_LINE, format!("{ping}\n").as_bytes(), 64);
    assert_matches!(clean.as_slice(), [Screened::Good(_)]);
    assert_eq!(screen(MAX_LINE, format!("\u{feff}{ping} \r\n\r\n\n").as_bytes(), 1), clean);
}

#[test]
fn the_limit_counts_the_newline() {
    let ping = b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n";
    assert_matches!(screen(ping.len(), ping, 5).as_slice(), [Screened::Good(_)]);
    assert_eq!(refusal(ping.len() - 1, ping)["id"], 1);
}

fn request() -> impl Strategy<Value = (Value, Vec<u8>)> {
    let id = prop_oneof![any::<i64>().prop_map(Value::from), r#"[a-z"\\,{}\]é ]{0,9}"#.prop_map(Value::from)];
    (id, r#"("id":1,|[a-z"\\{}\[\]\n😀]){0,60}"#, any::<bool>()).prop_map(|(id, code, id_last)| {
        let params = json!({"id": 0, "code": [code]});
        let message = match id_last {
            true => json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": id}),
            false => json!({"id": id, "jsonrpc": "2.0", "method": "tools/call", "params": params}),
        };
        (id, json_line(&message))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_request_passes_whole_or_is_refused_under_its_id((id, line) in request(), limit in 2..300usize) {
        if line.len() > limit {
            prop_assert_eq!(&refusal(limit, &line)["id"], &id);
        } else {
            let verdicts = screen(limit, &line, 7);
            prop_assert!(matches!(&verdicts[..], [Screened::Good(good)] if good.line == line && json!(good.id) == id));
        }
    }

    #[test]
    fn damage_gets_one_verdict_a_line_however_it_is_cut(
        requests in prop::collection::vec(request(), 1..5),
        damage in prop::collection::vec(any::<(prop::sample::Index, Option<u8>)>(), 0..8),
        chunk in 1..90usize,
    ) {
        let mut input: Vec<u8> = requests.into_iter().flat_map(|(_, line)| line).collect();
        for (place, byte) in damage {
            let at = place.index(input.len());
            input.splice(at..=at, byte);
        }
        let verdicts = screen(200, &input, chunk);
        prop_assert_eq!(&verdicts, &screen(200, &input, input.len()));
        let lines = input.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        prop_assert_eq!(verdicts.len(), lines.count());
        for verdict in verdicts {
            let (Screened::Good(Message { line, .. }) | Screened::Refused(line)) = verdict;
            prop_assert_eq!(memchr::memchr(b'\n', &line), Some(line.len() - 1));
            prop_assert_eq!(&serde_json::from_slice::<Value>(&line).unwrap()["jsonrpc"], "2.0");
        }
    }
}
