package clickhouse

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/lower"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/sqlstate"
)

const (
	notImplemented  = 48
	unknownSetting  = 115
	timeoutExceeded = 159
	tooSlow         = 160
	readOnly        = 164
	thrown          = 395 // by throwIf, whose message is a SQLSTATE
)

// statesByCode gives a SQLSTATE for each of ClickHouse's error codes that Weir can say more about than "it failed".
var statesByCode = func() map[int]string {
	states := map[int]string{}
	for state, codes := range map[string][]int{
		"08":    {3, 32, 209, 210, 279, 394, 519},
		"0A":    {1, 48, 288, 344, 403},
		"21":    {125},
		"22003": {69, 70, 321, 407},
		"22007": {38, 41},
		"22012": {153},
		"2201B": {427},
		"22023": {36, 691},
		"22025": {25},
		"22P02": {6, 27, 72, 117, 376, 467},
		"25006": {readOnly, 392},
		"28":    {192, 193, 194, 195, 516},
		"3D":    {81},
		"42":    {42, 44, 46, 62, 63, 184, 215},
		"42501": {291, 497},
		"42703": {16, 47, 60},
		"42804": {43, 53, 386},
		"53":    {173, 241, 243},
		"53300": {201, 202, 203},
		"54":    {128, 131, 158, 162, 167, 168, 191, 306, 307, 396},
	} {
		for _, code := range codes {
			states[code] = state
		}
	}
	return states
}()

var (
	exceptionCode   = regexp.MustCompile(`Code: (\d+)\. DB::`)
	thrownState     = regexp.MustCompile(`Exception: (\d\w{4})\b`)
	refusesSetting  = regexp.MustCompile(`^(?:Code: 164\. DB::Exception: )+Cannot modify '\w+' setting|^Code: 452\.`)
	refusesReadOnly = regexp.MustCompile(`^(?:Code: 164\. DB::Exception: )+Cannot modify 'readonly' setting`)
)

// exception words the error in a reply's text, or is nil if there is none.
func exception(text string) *core.Error {
	found := exceptionCode.FindStringSubmatchIndex(text)
	if found == nil {
		return nil
	}
	code, _ := strconv.Atoi(text[found[2]:found[3]])
	text = text[found[0]:]
	state, cause := statesByCode[code], errors.New(text[:min(len(text), 2000)])
	switch {
	case code == timeoutExceeded || code == tooSlow:
		return engine.TimedOut().Because(cause)
	case code == unknownSetting:
		return core.Errorf(core.Unavailable, "this version of ClickHouse is too old for Weir").Because(cause)
	case refusesSetting.MatchString(text):
		return core.Errorf(core.Unavailable, "the database user may not change the settings that Weir's answers depend on").
			Hintf("give its profile readonly = 2 rather than 1, and no constraint that forbids them").Because(cause)
	case code == notImplemented && strings.Contains(strings.ToLower(text), "correlate"):
		return lower.TooCorrelated(0).Because(cause)
	case code == thrown && thrownState.MatchString(text):
		state = thrownState.FindStringSubmatch(text)[1]
	case state == "42703":
		cause = errors.Join(cause, engine.ErrSchemaChanged)
	}
	return sqlstate.Error(state, cause)
}
