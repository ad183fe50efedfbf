//! Whole logs in each dialect.

use super::*;
use crate::model::Version;
use crate::model::transcript::{CommandKind, Operation, Progress};

/// `P` and `I` stand for a provider's prefix at debug and info level, and `T` for Terraform's.
fn read(text: &str) -> (Log, Vec<String>) {
    let mut reader = LogReader::new(InputId(0));
    let mut refused = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let time = "2024-04-25T22:58:09.145+0700";
        let line = match line.split_once('>') {
            Some(("P", rest)) => format!("{time} [DEBUG] provider.terraform-provider-acme_v1.2.3_x5: {rest}"),
            Some(("I", rest)) => format!("{time} [INFO]  provider.terraform-provider-acme_v1.2.3_x5: {rest}"),
            Some(("T", rest)) => format!("{time} {rest}"),
            _ => line.to_owned(),
        };
        if !reader.accept(index + 1, &line) {
            refused.push(line);
        }
    }
    (reader.finish().unwrap(), refused)
}

/// Each exchange as `URL STATUS BODY`.
fn calls(text: &str) -> Vec<String> {
    let describe = |call: &crate::model::traffic::Exchange| {
        let url = call.request.as_ref().map_or("-", |request| &request.url);
        let body = call.response.as_ref().and_then(|response| response.body.as_deref()).unwrap_or("-");
        format!("{url} {} {}", call.status().unwrap_or(0), body.split_whitespace().collect::<String>())
    };
    read(text).0.exchanges.iter().map(describe).collect()
}

#[test]
fn a_transaction_id_pairs_answers_that_come_in_another_order() {
    let log = r#"P>Sending HTTP Request: tf_http_req_uri=/a tf_http_trans_id=1 tf_http_req_method=GET
P>Sending HTTP Request: tf_http_req_method=GET tf_http_req_uri=/b tf_http_trans_id=2
P>Received HTTP Response: tf_http_trans_id=2 tf_http_res_status_code=200 tf_http_res_body="{\"n\":2}"
P>Received HTTP Response: tf_http_res_status_code=404 tf_http_res_body="" tf_http_trans_id=1"#;
    assert_eq!(calls(log), ["/a 404 -", r#"/b 200 {"n":2}"#]);
}

#[test]
fn parallel_calls_pair_by_the_id_in_the_body_and_otherwise_stay_apart() {
    let log = r#"P>[DEBUG] Acme Request URL: GET http://h/servers/a
P>[DEBUG] Acme Request URL: GET http://h/servers/b
P>[DEBUG] Acme Request URL: GET http://h/ports
P>[DEBUG] Acme Response Code: 200
P>[DEBUG] Acme Response Code: 200
P>[DEBUG] Acme Response Body: {
T>[TRACE] a line of Terraform's own, in the middle
P>  "server": {"id": "b"}
P>}
P>[DEBUG] Acme Response Body: {"ports": []}"#;
    let expected = [
        "http://h/servers/a 0 -",
        r#"http://h/servers/b 200 {"server":{"id":"b"}}"#,
        "http://h/ports 0 -",
        r#"- 200 {"ports":[]}"#,
    ];
    assert_eq!(calls(log), expected);
}

#[test]
fn a_structured_message_ends_at_its_time_stamp() {
    let (log, refused) = read(
        r#"I>2024/04/25 22:58:09 [DEBUG] Acme Response Body: {
"id": "a"
}: timestamp="2024-04-25T22:58:09.144+0700"
  + create"#,
    );
    assert_eq!(log.exchanges[0].response.as_ref().unwrap().body.as_deref(), Some("{\n\"id\": \"a\"\n}"));
    assert_eq!(refused, ["  + create"]);
}

#[test]
fn an_aws_body_that_was_shortened_is_marked() {
    let (log, refused) = read(
        "P>HTTP Request Sent: http.method=POST http.url=https://h/ tf_req_id=7 rpc.method=EC2/Describe timestamp=1
P>HTTP Response Received: http.duration=49
  http.response.body=
  | <a><b>[truncated...]
   http.status_code=200 tf_req_id=7 rpc.method=EC2/Describe timestamp=1",
    );
    assert_eq!((log.exchanges.len(), refused.len()), (1, 0));
    assert!(log.exchanges[0].response.as_ref().unwrap().truncated);
    assert_eq!(log.exchanges[0].operation.as_deref(), Some("EC2/Describe"));
}

#[test]
fn an_azurerm_response_names_its_url() {
    let log = "P>AzureRM Request: \nGET /a?v=1 HTTP/1.1\nHost: h\n\n: timestamp=1
P>AzureRM Request: \nGET /b?v=1 HTTP/1.1\nHost: h\n\n: timestamp=1
P>AzureRM Response for https://h/b?v=1: \nHTTP/2.0 200 OK\nDate: x\n\n{\"x\":1}: timestamp=1";
    assert_eq!(calls(log), ["/a?v=1 0 -", r#"/b?v=1 200 {"x":1}"#]);
}

#[test]
fn polls_fold_into_the_last() {
    let poll = |state: &str| {
        format!(
            "P>[DEBUG] Google API Request Details:\nP>---[ REQUEST ]---\nP>GET /op HTTP/1.1\nP>\nP>------
P>[DEBUG] Google API Response Details:\nP>---[ RESPONSE ]---\nP>HTTP/2.0 200 OK\nP>\nP>{{\"s\":\"{state}\"}}\nP>------\n"
        )
    };
    let text = [poll("busy"), poll("busy"), poll("done")].concat();
    assert_eq!(calls(&text), [r#"/op 200 {"s":"done"}"#]);
    assert_eq!(read(&text).0.exchanges[0].repeats, 2);
}

#[test]
fn json_records_carry_fields_and_the_plan_stream_is_refused() {
    let (log, refused) = read(
        r#"{"@caller":"x.go:1","@level":"debug","@message":"Received HTTP Response","@module":"acme","@timestamp":"2026-01-01T00:00:00.1Z","Authorization":"Bearer abcdefghij","tf_http_res_body":"{\"a\":\"x\\ny\"}","tf_http_res_status_code":200,"tf_provider_addr":"registry.terraform.io/x/acme"}
{"@level":"info","@message":"Plan: 1 to add","@module":"terraform.ui","@timestamp":"2026-01-01T00:00:00.1Z","type":"change_summary"}"#,
    );
    assert_eq!(log.exchanges[0].response.as_ref().unwrap().body.as_deref(), Some(r#"{"a":"x\ny"}"#));
    assert!(log.secrets.contains(&"abcdefghij".to_owned()));
    assert_eq!(refused.len(), 1);
}

#[test]
fn an_import_and_its_error_are_read_once() {
    let (log, _) = read(
        r#"T>[INFO]  CLI args: []string{"terraform", "import", "-var", "a=b", "t.n[\"k\"]", "id/1"}
T>[INFO]  CLI command args: []string{"import", "-var", "a=b", "t.n[\"k\"]", "id/1"}
P>Response contains error diagnostic: diagnostic_summary="Client Error" diagnostic_detail="status 403" tf_rpc=ReadResource
T>[ERROR] vertex "import t.n[\"k\"] result" error: Client Error
T>[ERROR] vertex "t.n[\"k\"] (import id \"id/1\")" error: Client Error
T>[ERROR] vertex "t.n (expand)" error: Client Error"#,
    );
    let transcript = log.transcript;
    let [event] = &transcript.events[..] else { panic!("{:?}", transcript.events) };
    assert_eq!((event.operation, event.id.as_deref()), (Operation::Import, Some("id/1")));
    let [error] = &transcript.diagnostics[..] else { panic!("{:?}", transcript.diagnostics) };
    assert_eq!((error.address.as_ref(), &*error.detail), (Some(&event.address), "status 403"));
    assert_eq!((transcript.commands.len(), error.during), (1, Some(CommandKind::Import)));
    assert_eq!(transcript.provider_versions, [("acme".to_owned(), Version(1, 2, 3))]);
}

#[test]
fn waiting_lines_tell_how_long_an_operation_has_run() {
    let (log, _) = read(
        r#"2020/11/20 12:04:05 [DEBUG] t.n: applying the planned Create change
2020/11/20 12:05:44 [TRACE] dag/walk: vertex "root" is waiting for "t.n""#,
    );
    assert_eq!(log.transcript.events[1].progress, Progress::Running { seconds: 99 });
}

#[test]
fn a_panic_keeps_its_frames() {
    let (log, _) =
        read("P>panic: boom\nP>\nP>goroutine 7 [running]:\nP>x/y.(*T).Read(0x1)\nP>\tx/y/t.go:9 +0x2");
    let panic = &log.transcript.panics[0];
    assert_eq!((&*panic.message, &*panic.frames[0].function), ("boom", "x/y.(*T).Read"));
    assert_eq!(panic.frames[0].source, "x/y/t.go:9");
}

#[test]
fn a_plan_that_a_log_line_interrupts_stays_terminal_output() {
    let (_, refused) = read("      + a = 1\nT>[DEBUG] provider: plugin exited\n      + b = 2\n    }");
    assert_eq!(refused.len(), 3);
}
