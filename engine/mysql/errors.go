package mysql

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/sqlstate"
)

// errLost is among the causes of an error that is the connection's, not the query's.
var errLost = errors.New("the connection was lost")

const timedOut = "57014"

// states gives the servers' error numbers a SQLSTATE of PostgreSQL's.
var states = map[uint16]string{
	1044: "28", 1045: "28", 1698: "28", 1049: "3D", 1040: "53300", 1203: "53300", 1226: "53300", 1142: "42501", 1143: "42501", 1227: "42501", 1356: "42501",
	1792: "25006", 1290: "25006", 1205: "55P03", 1213: "40", 3024: timedOut, 1969: timedOut, 1317: "57", 1028: "53",
	1037: "53", 1038: "53", 1041: "53", 1114: "53", 1021: "53", 3170: "53",
	1116: "54", 1117: "54", 1118: "54", 1153: "54", 1301: "54", 1390: "54", 1406: "54", 1436: "54", 1473: "54", 3636: "54", 3698: "54", 3699: "54", 1260: "54",
	1242: "21000", 1690: "22003", 1264: "22003", 1365: "22012", 1292: "22P02", 1366: "22P02", 1525: "22007", 1441: "22008", 3141: "22P02", 3140: "22P02",
	1267: "42P21", 1270: "42P21", 1271: "42P21", 3854: "22P05", 3988: "22P05", 1210: "22023", 1146: "42P01", 1054: "42703",
}

// warnings are those that mean a wrong result.
var warnings = map[uint16]string{
	1365: "22012", 1292: "22P02", 1366: "22P02", 1411: "22007", 1441: "22008", 1264: "22003", 1916: "22003", 1918: "22P02", 3020: "2201E",
	1260: "54", 1301: "54", 1931: "54", 4186: "54", 1139: "54", 1300: "22021", 1977: "22021", 1969: timedOut,
}

// A query has no way to raise an error but to overflow, and the error quotes what did: EXP of 7000 and an index here.
var raised = []string{"22003", "22007", "22008", "22011", "2201E", "2201F", "22023", "22P02", unsupported}

const unsupported = "0A000"

var overflow = regexp.MustCompile(`^DOUBLE value is out of range in 'exp\(700(\d)\)'`)

// unless is the form that fails with a SQLSTATE where a condition holds, and is value elsewhere.
func unless(condition, state, value string) string {
	return "CASE WHEN IF(" + condition + ", EXP(" + strconv.Itoa(7000+slices.Index(raised, state)) + "), 0) THEN NULL ELSE " + value + " END"
}

// number is the server's number for an error, or 0 if the server did not send it.
func number(err error) uint16 {
	if server, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return server.Number
	}
	return 0
}

func translate(err error) error {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || slices.Contains([]uint16{1053, 1927, 4031}, server.Number) {
		return sqlstate.Error("08", errors.Join(err, errLost))
	}
	state := states[server.Number]
	if m := overflow.FindStringSubmatch(server.Message); m != nil && int(m[1][0]-'0') < len(raised) {
		state = raised[m[1][0]-'0']
	}
	switch state {
	case timedOut:
		return engine.TimedOut().Because(err)
	case unsupported:
		return rewrite.Lacks(0, "a function or a cast of this query, for one of the values that it met,").Because(err)
	case "42P01", "42703":
		err = errors.Join(err, engine.ErrSchemaChanged)
	case "":
		if state = string(server.SQLState[:2]); state != "22" && state != "23" {
			state = "42"
		}
	}
	return sqlstate.Error(state, err)
}
