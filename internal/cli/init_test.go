package cli

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir/internal/testenv"
)

const clinicSQL = `
CREATE TABLE organizations (id int PRIMARY KEY, name text, "apiKey" text);
CREATE TABLE users (id int PRIMARY KEY, email text, password_hash text);
CREATE TABLE patients (id int PRIMARY KEY, org_id int NOT NULL REFERENCES organizations, name text, email text, phone text, date_of_birth date, ssn text, email_verified boolean, token_count int);
CREATE SCHEMA care;
CREATE TABLE care."Visits" (id int PRIMARY KEY, "PatientId" int NOT NULL REFERENCES patients, user_id int REFERENCES users);
CREATE TABLE "order" (visit_id int REFERENCES care."Visits", "odd: #name ${X}
" text, "${secret}" text);
CREATE TABLE bills (patient_id int, total numeric);
CREATE TABLE "*" (org_id int);
CREATE VIEW patient_list AS SELECT id, org_id, ssn AS tax_number, upper(name) AS shout FROM patients;
INSERT INTO organizations VALUES (1, 'One', 'k1'), (2, 'Two', 'k2');
INSERT INTO patients VALUES (1, 1, 'Ana', 'ana@one.example', '555', '1990-01-01', '111', true, 7), (2, 2, 'Bo', 'bo@two.example', '666', NULL, '222', false, 8);
INSERT INTO care."Visits" VALUES (10, 1), (20, 2);
INSERT INTO "order" VALUES (10, 'a'), (20, 'b');
INSERT INTO bills VALUES (1, 5), (2, 6)`

func TestFromAnUnseenDatabaseToAScopedServer(t *testing.T) {
	url := testenv.Postgres(t, clinicSQL)
	withPassword := strings.Replace(url, "@", ":hunter2@", 1)
	t.Chdir(t.TempDir())
	made := runWeir(t, "", "init", "--db", withPassword)
	for _, says := range []string{"one tenant by org_id", "claude mcp add weir", "Claude Desktop", "Cursor", `"type": "stdio"`, "until you decide: patient_list, users"} {
		made.expect(t, 0, says, "")
	}
	yaml, _ := os.ReadFile("weir.yaml")
	if strings.Contains(string(yaml)+made.stdout, "hunter2") {
		t.Error("the password is out")
	}
	runWeir(t, "", "init", "--db", url).expect(t, 2, "", "overwrites nothing")
	runWeir(t, "", "init", "--db", withPassword, "--config", "second.yaml").expect(t, 0, ".env exists and was left alone", "")
	runWeir(t, "", "check", "--role", "analyst").expect(t, 0, "sees 5 of the 8 tables", "")

	// The printed grants are enough, and the printed client entry works as it stands.
	testenv.Psql(t, url, strings.Join(regexp.MustCompile(`(?m)^(CREATE|ALTER|GRANT) .*`).FindAllString(made.stdout, -1), "\n"))
	var printed struct {
		MCPServers struct{ Weir struct{ Args []string } }
	}
	if err := json.Unmarshal([]byte(strings.Replace(regexp.MustCompile(`\{"mcpServers.*`).FindString(made.stdout), "=TENANT", "=1", 1)), &printed); err != nil {
		t.Fatal(err)
	}
	t.Setenv(regexp.MustCompile(`WEIR_\w+_URL`).FindString(string(yaml)), regexp.MustCompile(`//.*@`).ReplaceAllString(url, "//weir_reader@"))
	runWeir(t, "", "check").expect(t, 0, "the credential cannot write", "")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: command(t, printed.MCPServers.Weir.Args...)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for table, want := range map[string]string{
		"organizations": `[[1,"One"]]`,
		"patients":      `[[1,1,"Ana","***@one.example","***",null,true,7]]`,
		"visits":        `[[10,1,null]]`,
		`"order"`:       `[[10,"a"]]`,
		"bills":         `[[1,"5"]]`,
		"users":         "unknown_table",
		"patient_list":  "unknown_table",
	} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "query", Arguments: map[string]string{"sql": "SELECT * FROM " + table}})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(got, want) {
			t.Errorf("%s: %s", table, got)
		}
	}
}

func TestInitWithAChosenColumnAndAnAPI(t *testing.T) {
	url := testenv.Postgres(t, clinicSQL)
	api := saveConfig(t, `{"openapi":"3.0.0","servers":[{"url":"https://billing.example.com"}],"paths":{"/v1/invoices":{"get":{"summary":"List"}}}}`)
	t.Chdir(t.TempDir())
	runWeir(t, "", "init", url, "--tenant-column", "nope").expect(t, 2, "", `no table has a column "nope"`)
	runWeir(t, "", "init", url, "--tenant-column", "none", "--openapi", api).expect(t, 0, "allows 1 path", "")
	runWeir(t, "", "query", "--role", "analyst", "--format", "json", "SELECT count(*) FROM patients").expect(t, 0, "[[2]]", "")
}

func TestCheckPointsOutAViewThatExposesItsTable(t *testing.T) {
	config := saveConfig(t, "databases: {clinic: {url: '"+testenv.Postgres(t, clinicSQL)+`'}}
roles:
  open:
    patients: {read: org_id = caller.tenant, hide: [ssn]}
    patient_list: {read: true}
  tight:
    patients: {read: org_id = caller.tenant, hide: [ssn]}
    patient_list: {read: org_id = caller.tenant, show: [id]}
  blind:
    patient_list: {read: true}`)
	for _, says := range []string{"patient_list exposes patients.ssn", "exposes rows that the rule on patients", "read     org_id = caller.tenant"} {
		runWeir(t, "", "check", "--config", config, "--role", "open").expect(t, 0, says, "")
	}
	runWeir(t, "", "check", "--config", config, "--role", "tight", "--attr", "tenant=TENANT").expect(t, 0, `warn  the caller's attribute "tenant" does not have the type`, "")
	all := runWeir(t, "", "check", "--config", config, "--format", "json")
	if all.expect(t, 0, "role blind: the view patient_list reads patients", ""); strings.Contains(all.stdout, "role tight") {
		t.Error(all.stdout)
	}
}
