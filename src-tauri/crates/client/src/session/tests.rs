use std::sync::Arc;
use std::time::Duration;

use merak_base::FailureCode;
use merak_wire::RowStatus;
use merak_wire::json::Object;
use serde_json::{Value, json};
use tokio::join;
use tokio::time::{Instant, sleep, timeout};

use super::in_memory::{Server, discover_result, initialize_result, legacy, modern, unopened};
use super::{Answer, Approach, Call, ConnectManner, Opened, Question};
use crate::exchange::Control;

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn replies_find_their_requests_in_any_order_and_only_once() {
    let (session, mut server) = legacy().await;
    let serving = async {
        let (first, second) = (server.expect("a").await, server.expect("b").await);
        assert_eq!((&first["id"], &second["id"]), (&json!(1), &json!(2)));
        for (request, text) in [(&second, "b"), (&second, "again"), (&first, "a")] {
            server.reply(request, json!({ "to": text })).await;
        }
    };
    let (a, b, ()) = join!(biased; session.ask("a", Object::new()), session.ask("b", Object::new()), serving);
    assert_eq!((a.unwrap().content().text(), b.unwrap().content().text()), (r#"{"to":"a"}"#, r#"{"to":"b"}"#));
    assert_eq!(session.rules_broken(), ["unknown-id"]);
    assert_eq!(session.waiting(), []);
}

#[tokio::test(start_paused = true)]
async fn silence_fails_at_the_idle_limit_and_a_late_reply_is_no_finding() {
    let ((session, mut server), started) = (legacy().await, Instant::now());
    let (outcome, request) = join!(session.ask("tools/call", Object::new()), server.expect("tools/call"));
    assert_eq!((outcome.unwrap_err().code, started.elapsed().as_secs()), (FailureCode::TimedOut, 60));
    assert_eq!(server.expect("notifications/cancelled").await["params"]["requestId"], request["id"]);
    server.reply(&request, json!({})).await;
    sleep(SECOND).await;
    assert_eq!((session.rules_broken().len(), session.row_status("tools/call")), (0, Some(RowStatus::Late)));
}

#[tokio::test(start_paused = true)]
async fn progress_extends_the_idle_limit_up_to_the_total_one() {
    let ((session, mut server), started) = (legacy().await, Instant::now());
    let serving = async {
        let token = server.expect("tools/call").await["params"]["_meta"]["progressToken"].clone();
        for step in 1..=10 {
            sleep(59 * SECOND).await;
            server.notify("notifications/progress", json!({ "progressToken": token, "progress": step })).await;
        }
    };
    let failure = join!(session.ask("tools/call", Object::new()), serving).0.unwrap_err();
    assert_eq!((failure.message.contains("total limit"), started.elapsed().as_secs()), (true, 600));
}

#[tokio::test(start_paused = true)]
async fn no_time_runs_while_a_person_answers() {
    let (session, mut server) = legacy().await;
    let serving = async {
        let call = server.expect("tools/call").await;
        let params = json!({ "message": "Sure?", "requestedSchema": { "type": "object" } });
        server.send(json!({ "id": "q", "method": "elicitation/create", "params": params })).await;
        let question = server.questions.recv().await.unwrap();
        sleep(3600 * SECOND).await;
        question.answer(Answer::Decline).unwrap();
        assert_eq!(server.read().await["result"]["action"], "decline");
        server.reply(&call, json!({})).await;
    };
    join!(session.ask("tools/call", Object::new()), serving).0.unwrap();
    assert!(session.questions().is_empty());
}

async fn elicit(server: &mut Server) -> Arc<Question> {
    let params = json!({ "message": "Sure?", "requestedSchema": { "type": "object" } });
    server.send(json!({ "id": 0, "method": "elicitation/create", "params": params })).await;
    server.questions.recv().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_question_of_either_of_two_calls_is_cancelled_once_both_have_ended() {
    let (session, mut server) = legacy().await;
    let (call, control) = (Call::new("tools/call", Object::new()), Arc::new(Control::default()));
    let serving = async {
        let (first, _) = (server.expect("tools/call").await, server.expect("tools/call").await);
        let question = elicit(&mut server).await;
        control.cancel();
        server.expect("notifications/cancelled").await;
        assert!(question.is_open());
        server.reply(&first, json!({})).await;
        assert_eq!(server.read().await["result"]["action"], "cancel");
    };
    let (first, second, ()) =
        join!(biased; session.call(&call, Arc::default()), session.call(&call, control.clone()), serving);
    assert!(first.is_ok() && second.is_err() && session.questions().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_question_of_an_expired_session_cannot_answer_one_of_the_next() {
    let (session, mut server) = legacy().await;
    let old = elicit(&mut server).await;
    session.transport.is_expired.send_replace(true);
    let greeting = async {
        server.answer("initialize", initialize_result()).await;
        server.expect("notifications/initialized").await;
    };
    join!(session.renew_if_expired(), greeting).0.unwrap();
    let new = elicit(&mut server).await;
    assert!(old.answer(Answer::accept()).is_err());
    new.answer(Answer::Decline).unwrap();
    assert_eq!(server.read().await["result"]["action"], "decline");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cancelled_already_is_not_sent() {
    let ((session, mut server), control) = (legacy().await, Arc::new(Control::default()));
    control.cancel();
    assert!(session.call(&Call::new("tools/call", Object::new()), control).await.is_err());
    assert!(timeout(SECOND, server.read()).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_modern_server_is_asked_for_logs_that_it_does_not_declare() {
    let (session, mut server) = modern().await;
    let (_, call) = join!(session.ask("tools/call", Object::new()), server.answer("tools/call", json!({})));
    assert_eq!(call["params"]["_meta"]["io.modelcontextprotocol/logLevel"], "debug");
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_goes_away_cancels_its_request() {
    let (session, mut server) = legacy().await;
    assert!(timeout(SECOND, session.ask("tools/call", Object::new())).await.is_err());
    let request = server.expect("tools/call").await;
    assert_eq!(server.expect("notifications/cancelled").await["params"]["requestId"], request["id"]);
    assert_eq!((session.waiting().len(), session.row_status("tools/call")), (0, Some(RowStatus::Cancelled)));
}

#[tokio::test(start_paused = true)]
async fn closing_fails_what_is_pending_and_what_follows() {
    let (session, mut server) = legacy().await;
    let closing = async {
        server.expect("a").await;
        session.close().await;
    };
    assert_eq!(join!(session.ask("a", Object::new()), closing).0.unwrap_err().code, FailureCode::Closed);
    assert_eq!(session.ask("b", Object::new()).await.unwrap_err().code, FailureCode::Closed);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_ignores_the_probe_is_initialized_after_two_seconds() {
    let ((session, mut server), started) = (unopened(&ConnectManner::default()), Instant::now());
    let serving = async {
        server.expect("server/discover").await;
        server.answer("initialize", initialize_result()).await;
        server.expect("notifications/initialized").await;
    };
    assert!(matches!(join!(session.open(Approach::Probe), serving).0, Ok(Opened::Ready)));
    assert_eq!((started.elapsed().as_secs(), session.row_status("server/discover")), (2, Some(RowStatus::Probe)));
}

#[tokio::test(start_paused = true)]
async fn the_needless_initialize_of_a_slow_starter_is_no_error() {
    for reaction in ["refuses", "refuses first", "ignores", "accepts"] {
        let ((session, mut server), started) = (unopened(&ConnectManner::default()), Instant::now());
        let serving = async {
            sleep(12 * SECOND).await;
            let (probe, initialize) = (server.expect("server/discover").await, server.expect("initialize").await);
            if reaction == "refuses first" {
                server.refuse(&initialize, -32600).await;
                sleep(SECOND).await;
            }
            server.reply(&probe, discover_result()).await;
            match reaction {
                "refuses" => server.refuse(&initialize, -32600).await,
                "accepts" => server.reply(&initialize, initialize_result()).await,
                _ => {}
            }
        };
        let opened = join!(session.open(Approach::Probe), serving).0.unwrap();
        assert_eq!(matches!(opened, Opened::StartOver(_)), reaction == "accepts");
        assert_eq!(session.transport.is_modern(), reaction != "accepts");
        assert_eq!(session.row_status("initialize"), Some(RowStatus::Probe), "{reaction}");
        assert!(started.elapsed() < 15 * SECOND);
    }
}

#[tokio::test(start_paused = true)]
async fn another_client_is_played_with_its_own_params_and_ids() {
    let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {} });
    let manner =
        ConnectManner { first_id: Some(7), initialize_params: Some(params.clone().into()), ..Default::default() };
    let (session, mut server) = unopened(&manner);
    let opening = session.open(Approach::Speak(merak_wire::Revision::LATEST_LEGACY));
    let (opened, request) = join!(opening, server.answer("initialize", initialize_result()));
    assert!(opened.is_ok());
    assert_eq!((&request["id"], &request["params"]), (&json!(7), &params));
}

#[tokio::test(start_paused = true)]
async fn length_framing_is_named_at_once_and_suspected_of_silence() {
    let ((session, mut server), started) = (unopened(&ConnectManner::default()), Instant::now());
    let body = r#"{"jsonrpc":"2.0","id":0,"result":{}}"#;
    server.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await;
    let failure = session.open(Approach::Probe).await.err().unwrap();
    assert!(failure.fix.unwrap().contains("MCP has no Content-Length framing") && started.elapsed() < SECOND);
    assert!(session.journal.findings().iter().all(|finding| !finding.fix.contains("logs")));

    let (session, _mute) = unopened(&ConnectManner::default());
    assert!(session.open(Approach::Probe).await.err().unwrap().fix.unwrap().contains("wait for a Content-Length"));
}

#[tokio::test(start_paused = true)]
async fn a_log_line_that_looks_like_a_length_header_ends_nothing() {
    let (session, mut server) = legacy().await;
    let serving = async {
        let request = server.expect("a").await;
        server.write(b"Content-Length: 12\r\n\r\n").await;
        sleep(5 * SECOND).await;
        server.reply(&request, json!({})).await;
    };
    join!(session.ask("a", Object::new()), serving).0.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_reply_in_another_encoding_fails_with_that_cause() {
    let (session, mut server) = legacy().await;
    let serving = async {
        server.expect("a").await;
        server.write(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"text\":\"caf\xe9\"}}\n").await;
    };
    let failure = join!(session.ask("a", Object::new()), serving).0.unwrap_err();
    assert!(failure.message.contains("not UTF-8 (byte 0xe9") && failure.fix.unwrap().starts_with("Send UTF-8"));
}

#[tokio::test(start_paused = true)]
async fn a_result_of_an_unknown_type_is_not_taken_for_a_complete_one() {
    let ((session, mut server), call) = (modern().await, Call::new("tools/call", Object::new()));
    let serving = server.answer("tools/call", json!({ "resultType": "inputRequired" }));
    let failure = join!(session.call(&call, Default::default()), serving).0.unwrap_err();
    assert!(failure.code == FailureCode::Protocol && failure.message.contains("inputRequired"));
}

/// Gives the request whose stream is now open.
async fn acknowledge(server: &mut Server) -> Value {
    let listen = server.expect("subscriptions/listen").await;
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": listen["id"] });
    let params = json!({ "_meta": meta, "notifications": listen["params"]["notifications"] });
    server.notify("notifications/subscriptions/acknowledged", params).await;
    listen
}

#[tokio::test(start_paused = true)]
async fn a_subscription_that_the_server_ends_is_over() {
    for is_cancelled in [true, false] {
        let (session, mut server) = modern().await;
        let (subscribed, listen) = join!(session.subscribe("note://a"), acknowledge(&mut server));
        assert!(subscribed.is_ok() && session.subscriptions().len() == 1);
        if is_cancelled {
            server.notify("notifications/cancelled", json!({ "requestId": listen["id"] })).await;
        } else {
            server.reply(&listen, json!({})).await;
        }
        assert!(timeout(60 * SECOND, server.read()).await.is_err());
        assert!(session.subscriptions().is_empty() && session.waiting().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn the_stream_for_lists_is_opened_again_ever_more_slowly_until_it_is_refused() {
    let (session, mut server) = modern().await;
    let serving = async {
        let (mut listen, mut waits) = (acknowledge(&mut server).await, Vec::new());
        for _ in 0..6 {
            server.reply(&listen, json!({})).await;
            let ended = Instant::now();
            listen = acknowledge(&mut server).await;
            waits.push(ended.elapsed().as_secs());
            assert!(session.changed_lists().await.contains("tools"));
        }
        server.refuse(&listen, -32601).await;
        waits
    };
    assert_eq!(join!(session.listen_for_list_changes(), serving).1, [1, 2, 4, 8, 15, 15]);
}
