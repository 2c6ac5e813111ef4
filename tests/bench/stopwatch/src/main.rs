//! `stopwatch PORT CODE ROUNDS PROGRAM [ARG...]` prints three median times, in milliseconds, of evaluating CODE: from a
//! bare nREPL client at its best, from an ordinary socket client, and through the MCP server that PROGRAM starts.
//!
//! All three are driven from here, in turns, so that no runtime's overhead counts for one side alone. Node.js could
//! not be the first: it cannot set TCP_QUICKACK.
//!
//! For a ClojureScript build, `STOPWATCH_ENTER` is the code that takes the bare client's one session into it, and
//! `STOPWATCH_REPL` is its name. The ordinary client is then left out.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BATCH: usize = 50;

struct Bare {
    socket: TcpStream,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    is_tuned: bool,
    session: String,
}

impl Bare {
    /// Each batch has a new session, since those of nREPL 1.0 slow down with use.
    fn open(port: u16, is_tuned: bool) -> Result<Self> {
        let mut bare = Self { socket: TcpStream::connect(("127.0.0.1", port))?, is_tuned, session: String::new() };
        bare.socket.set_nodelay(is_tuned)?;
        let reply = bare.ask("2:op5:clone")?;
        bare.session = format!("7:session36:{}", &reply.split_once("new-session36:").ok_or("no session")?.1[..36]);
        Ok(bare)
    }

    fn ask(&mut self, fields: &str) -> Result<String> {
        self.socket.write_all(format!("d2:id1:1{fields}{}e", self.session).as_bytes())?;
        let (mut reply, mut buffer) = (String::new(), [0; 16384]);
        while !reply.contains("4:done") {
            let length = self.socket.read(&mut buffer)?;
            if length == 0 {
                return Err("the nREPL hung up".into());
            }
            #[cfg(target_os = "linux")]
            if self.is_tuned {
                std::os::linux::net::TcpStreamExt::set_quickack(&self.socket, true)?;
            }
            reply += &String::from_utf8_lossy(&buffer[..length]);
        }
        Ok(reply)
    }
}

/// The first few turns are not kept: they wake threads that had gone idle.
fn time(times: &mut Vec<f64>, turns: usize, mut job: impl FnMut() -> Result<()>) -> Result<()> {
    for turn in 0..turns + 3 {
        let started = Instant::now();
        job()?;
        times.extend((turn >= 3).then(|| started.elapsed().as_secs_f64() * 1000.0));
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [port, code, rounds, program, flags @ ..] = &arguments[..] else { return Err("too few arguments".into()) };
    let (port, rounds): (u16, usize) = (port.parse()?, rounds.parse()?);

    let mut server = Command::new(program).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
    let (mut output, mut id) = (BufReader::new(output), 0);
    let mut request = |method: &str, params: &str| -> Result<()> {
        id += 1;
        input.write_all(
            format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"{method}\",\"params\":{params}}}\n").as_bytes(),
        )?;
        let mut line = String::new();
        output.read_line(&mut line)?;
        if line.contains("\"result\"") && !line.contains("\"isError\":true") { Ok(()) } else { Err(line.into()) }
    };
    request(
        "initialize",
        r#"{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}"#,
    )?;

    let repl = std::env::var("STOPWATCH_REPL").map_or_default(|name| format!(r#","repl":{name:?}"#));
    let call = format!(r#"{{"name":"eval","arguments":{{"code":{code:?}{repl}}}}}"#);
    let fields = |code: &str| format!("4:code{}:{code}2:op4:eval", code.len());
    let (eval, mut entered) = (fields(code), None);
    if let Ok(enter) = std::env::var("STOPWATCH_ENTER") {
        entered.insert(Bare::open(port, true)?).ask(&fields(&enter))?;
    }
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for round in 0..2 * rounds {
        if round == rounds {
            // The first half warmed the JIT up.
            times.iter_mut().for_each(Vec::clear);
        }
        for (index, turns) in
            [(0, BATCH), (1, usize::from(round % rounds < 3))].into_iter().filter(|(_, turns)| *turns > 0)
        {
            if let Some(bare) = &mut entered {
                time(&mut times[0], BATCH, || bare.ask(&eval).map(drop))?;
                break;
            }
            let mut bare = Bare::open(port, index == 0)?;
            time(&mut times[index], turns, || bare.ask(&eval).map(drop))?;
            bare.ask("2:op5:close")?;
        }
        time(&mut times[2], BATCH, || request("tools/call", &call))?;
    }
    for mut times in times {
        times.sort_by(f64::total_cmp);
        println!("{}", times.get(times.len() / 2).unwrap_or(&f64::NAN));
    }
    drop(input);
    server.wait()?;
    Ok(())
}
