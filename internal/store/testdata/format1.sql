-- A row of every kind, as format 1 holds it.
INSERT INTO weir_state_conversations VALUES ('c1', 'ana', 'How many orders?', 2, 1798848000000000);
INSERT INTO weir_state_runs VALUES
  ('r1', 'c1', 1, 'ana', 'done', 'host', 0, FALSE, FALSE, 1798848000000000, 1798848000000000, 'How many orders?', '',
   '{"status":"done","answer":"There are 3.","receipts":[{"id":"result_1","query":"SELECT count(*) FROM orders","columns":[{"name":"count","type":"integer"}],"rows":[[3]],"truncated":false,"duration_ms":1}],"charts":[],"figures":[],"unverified":[],"usage":{"model_calls":2}}'),
  ('r2', 'c1', 2, 'ana', 'running', 'host', 1798848000000000, FALSE, FALSE, 1798848000000000, 0, 'And paid ones?', '', NULL);
INSERT INTO weir_state_steps VALUES ('r1', 1, '{"kind":"thinking","step":1}');
INSERT INTO weir_state_quotas VALUES ('2027-01-02', 'ana', 2);
INSERT INTO weir_state_items VALUES
  ('saved query', 'ana', 'by status', 1798848000000000,
   '{"sql":"SELECT status, count(*) AS n FROM orders GROUP BY 1","params":{"least":1},"description":"Orders","chart":{"type":"bar","x":"status","y":["n"]},"share":["analyst"],"author":{"id":"ana","role":"analyst","attrs":{"tenant":3}}}'),
  ('dashboard', 'ana', 'Sales', 1798848000000000, '{"tiles":[{"saved":"by status","owner":"ana","wide":true}]}');
INSERT INTO weir_state_shares VALUES ('saved query', 'ana', 'by status', 'analyst');
INSERT INTO weir_state_sessions VALUES ('2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b', 9000000000000000000, '{"claims":{"iss":"https://id.example.com","sub":"ana"}}');
INSERT INTO weir_state_audit VALUES ('b1', 1798848000000000, 1798848000000000,
  '{"at":"2027-01-02T00:00:00Z","kind":"query","caller":"ana","role":"analyst","attrs":{"tenant":3},"request":"SELECT 1","rows":1,"duration_us":250}');
