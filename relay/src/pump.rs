//! Moves the bytes. One thread reads the client; the other reads the server, or looks for one.
//!
//! Each message is forwarded by the thread that read it, which is the least latency there can be.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::framing::{Message, Screen, Screened};
use crate::link::{self, LinkError};
use crate::rendezvous::Rendezvous;
use crate::search::Search;
use crate::session::{Outbox, Session};
use crate::summon::{self, Summoned};

/// How often to look for a server while the client is quiet. A request always looks at once.
const POLL: Duration = Duration::from_millis(250);
/// How long to wait for a server to prove itself.
const PATIENCE: Duration = Duration::from_secs(4);
/// How often one call may have a server started, which can give way before the call reaches it.
const ATTEMPTS: usize = 3;
/// How long answers may still come after stdin has ended, for a script that pipes its requests in.
pub const LINGER: Duration = Duration::from_secs(2);

struct Pump {
    /// Never held during I/O, so that a blocked write in one direction cannot stop the other.
    session: Mutex<Session>,
    /// Taken before `session`, and held while writing to the server, which keeps those writes in order.
    uplink: Mutex<Uplink>,
    /// Held from when an answer is struck off the session until it is written, so that an exit cannot cut it short.
    delivery: Mutex<()>,
}

struct Uplink {
    /// Fixed once found: while its server restarts, one further up must not get this client's calls.
    place: Option<Rendezvous>,
    search: Search,
    agent: Option<String>,
    stream: Option<Arc<TcpStream>>,
    to_reader: Sender<Arc<TcpStream>>,
    /// Why the last attempt to connect failed.
    trouble: String,
    /// Cut short while the server is silent, so that a suspended one does not stall every request.
    patience: Duration,
}

/// Relays until stdin ends. Without a `place`, it searches for one.
pub fn run(place: Option<Rendezvous>, agent: Option<String>) -> io::Result<()> {
    let (to_reader, streams) = mpsc::channel();
    let search = Search::starting_at(std::env::current_dir().ok());
    let uplink = Uplink { place, search, agent, stream: None, to_reader, trouble: String::new(), patience: PATIENCE };
    let pump = Arc::new(Pump { session: Mutex::default(), uplink: Mutex::new(uplink), delivery: Mutex::default() });
    let background = Arc::clone(&pump);
    std::thread::Builder::new().spawn(move || background.follow_servers(&streams))?;

    pump.read_client()?;
    let ended = Instant::now();
    while !pump.is_idle() && ended.elapsed() < LINGER {
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

impl Pump {
    fn is_idle(&self) -> bool {
        let locks = (self.uplink.try_lock(), self.delivery.try_lock());
        locks.0.is_ok() && locks.1.is_ok() && lock(&self.session).is_idle()
    }

    fn read_client(&self) -> io::Result<()> {
        let mut screen = Screen::default();
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match io::stdin().read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => screen.push(&buffer[..count]).into_iter().for_each(|verdict| self.take(verdict)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        screen.finish().into_iter().for_each(|verdict| self.take(verdict));
        Ok(())
    }

    fn take(&self, verdict: Screened) {
        match verdict {
            Screened::Good(message) => self.advance(Some(message)),
            Screened::Refused(error) => to_client(&error),
        }
    }

    /// Connects if need be, then deals with the message and with any that were held.
    fn advance(&self, message: Option<Message>) {
        let uplink = &mut *lock(&self.uplink);
        let mut out = Outbox::default();
        if let (None, Some(message)) = (&uplink.place, &message) {
            uplink.search.observe(message);
        }
        let mut session = lock(&self.session);
        if message.as_ref().is_some_and(|message| uplink.search.is_redirected_by(message)) {
            uplink.place = None;
            session.leave();
        }
        let mut due = Vec::new();
        if session.is_online() {
            due.extend(message);
        } else {
            due = session.resume();
            drop(session);
            let stream = uplink.reach(&mut due, message, &mut out);
            session = lock(&self.session);
            match stream {
                Ok(stream) => {
                    session.on_connect(&mut out);
                    uplink.stream = Some(Arc::clone(&stream));
                    let _ = uplink.to_reader.send(stream);
                }
                Err(trouble) => uplink.trouble = trouble,
            }
        }
        for message in due {
            session.on_client(message, &uplink.trouble, &mut out);
        }
        let has_left = session.has_left();
        drop(session);

        to_client(&out.client);
        if let Some(mut stream) = uplink.stream.as_deref()
            && (stream.write_all(&out.server).is_err() || has_left)
        {
            // The reader wakes, and answers what was in flight.
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    fn follow_servers(&self, streams: &Receiver<Arc<TcpStream>>) {
        loop {
            if let Ok(stream) = streams.recv_timeout(POLL) {
                self.read_server(&stream);
            }
            self.advance(None);
        }
    }

    fn read_server(&self, stream: &TcpStream) {
        let mut reader = BufReader::with_capacity(64 * 1024, stream);
        let mut line = Vec::new();
        // Half a line, from a server that died writing it, is dropped.
        while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            let _delivery = lock(&self.delivery);
            let mut session = lock(&self.session);
            let (is_for_client, has_left) = (session.on_server(&line), session.has_left());
            drop(session);
            if is_for_client {
                to_client(&line);
            }
            if has_left {
                break;
            }
            line.clear();
        }
        let _ = stream.shutdown(Shutdown::Both);
        let _delivery = lock(&self.delivery);
        let mut out = Outbox::default();
        lock(&self.session).on_disconnect(&mut out);
        to_client(&out.client);
    }
}

impl Uplink {
    /// Connects, and adds to `due` the messages that need wait no longer. A call among them has a server started.
    fn reach(
        &mut self,
        due: &mut Vec<Message>,
        mut message: Option<Message>,
        out: &mut Outbox,
    ) -> Result<Arc<TcpStream>, String> {
        let mut stream = self.connect();
        if self.place.is_none() {
            message = message.and_then(|message| self.search.intercept(message, out));
        }
        due.extend(self.search.release(self.place.is_some()).into_iter().chain(message));
        let is_call = |message: &Message| matches!(message.method.as_deref(), Some("tools/call" | "resources/read"));
        for _ in 0..ATTEMPTS {
            if stream.is_ok() || self.patience != PATIENCE || !due.iter().any(is_call) || !summon::is_allowed() {
                break;
            }
            self.summon()?;
            stream = self.connect();
        }
        stream
    }

    fn summon(&mut self) -> Result<(), String> {
        match &self.place {
            Some(place) => match summon::at(place.workspace()) {
                Summoned::Refused(trouble) => return Err(trouble),
                Summoned::Serving(_) | Summoned::NoProject => {}
            },
            None => self.place = Some(self.search.summon()?),
        }
        Ok(())
    }

    fn connect(&mut self) -> Result<Arc<TcpStream>, String> {
        self.stream = None;
        let place = match &self.place {
            Some(place) => place,
            None => self.place.insert(self.search.find()?),
        };
        let stream = link::connect(place, self.agent.as_deref(), self.patience);
        self.patience = if matches!(stream, Err(LinkError::Silent(_))) { POLL } else { PATIENCE };
        stream.map(Arc::new).map_err(|error| error.to_string())
    }
}

fn to_client(lines: &[u8]) {
    if !lines.is_empty() && io::stdout().write_all(lines).is_err() {
        // The client has gone, and there is nobody left to tell.
        std::process::exit(0);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
