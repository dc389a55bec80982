package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/weir/weir/engine"
)

const maxConnections = 24

// connector makes connections whose settings are those that the dialect counts on.
type connector struct {
	driver.Connector
	readOnly bool
	maria    atomic.Bool
}

func newConnector(url, password string, readOnly bool) (*connector, error) {
	config, err := configure(url, password)
	if err != nil {
		return nil, err
	}
	config.ClientFoundRows = true // an update counts the rows that it finds, changed or not
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if m, ok := ctx.Value(meterKey{}).(*meter); ok && err == nil {
			m.Conn = conn
			return m, nil
		}
		return conn, err
	}
	inner, err := mysql.NewConnector(config)
	return &connector{Connector: inner, readOnly: readOnly}, err
}

func (c *connector) pool() *sql.DB {
	pool := sql.OpenDB(c)
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	pool.SetConnMaxIdleTime(3 * time.Minute)
	return pool
}

// driverConn is all that database/sql asks of the driver's connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Validator
}

// session is one connection.
type session struct {
	driverConn
	meter   *meter
	id      string
	maria   bool
	timeout time.Duration // as it was last set
}

// settings leave nothing to the server's defaults that could change a result. Where a server
// would cut a value or a recursion short, the limit is out of reach, and a warning tells of it.
const settings = `sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_UNSIGNED_SUBTRACTION,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00',
	div_precision_increment = 30, group_concat_max_len = 67108864, sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, sql_notes = 0,
	autocommit = 1, max_sort_length = 8192, sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 2097152) AS UNSIGNED)`

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	s := &session{meter: &meter{}}
	conn, err := c.Connector.Connect(context.WithValue(ctx, meterKey{}, s.meter))
	if err != nil {
		return nil, err
	}
	s.driverConn = conn.(driverConn)
	if err := s.prepare(ctx, c.readOnly); err != nil {
		_ = conn.Close()
		return nil, err
	}
	c.maria.Store(s.maria)
	return s, nil
}

func (s *session) prepare(ctx context.Context, readOnly bool) error {
	rows, err := s.QueryContext(ctx, "SELECT CONCAT(CONNECTION_ID(), ' ', VERSION()) LIMIT 1", nil)
	if err != nil {
		return err
	}
	row := make([]driver.Value, 1)
	err = rows.Next(row)
	id, version, _ := strings.Cut(fmt.Sprintf("%s", row[0]), " ")
	if _ = rows.Close(); err != nil {
		return err
	}
	s.id, s.maria = id, strings.Contains(version, "MariaDB")
	f := flavourOf(s.maria)
	if !s.maria && !strings.HasPrefix(version, "8.0.") {
		f.settings = strings.Replace(f.settings, "switch = '", "switch = 'hash_set_operations=off,", 1) // it fails on some EXCEPTs
	}
	if _, err = s.ExecContext(ctx, "SET NAMES utf8mb4 COLLATE "+f.collation+", "+settings+", "+f.settings, nil); err == nil && readOnly {
		_, err = s.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY", nil)
	}
	return err
}

// limit has the server end any statement that runs longer. 0 is no limit.
func (s *session) limit(ctx context.Context, timeout time.Duration) error {
	if timeout == s.timeout {
		return nil
	}
	millis := int64((timeout + time.Millisecond - 1) / time.Millisecond)
	setting := fmt.Sprintf("max_execution_time = %d", min(millis, 1<<31))
	if s.maria {
		setting = fmt.Sprintf("max_statement_time = %.3f", float64(min(millis, 1<<31))/1000)
	}
	_, err := s.ExecContext(ctx, fmt.Sprintf("SET %s, lock_wait_timeout = %d", setting, min(1+millis/2000, 3600)), nil)
	s.timeout = timeout
	return err
}

// kill ends a session's query. A server does not notice that its client has gone until it has rows to send.
func (c *connector) kill(s *session) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if conn, err := c.Connector.Connect(ctx); err == nil {
		_, _ = conn.(driverConn).ExecContext(ctx, "KILL QUERY "+s.id, nil)
		_ = conn.Close()
	}
}

type meterKey struct{}

// meter stops the driver before it has read much more than a row may hold.
type meter struct {
	net.Conn
	read, most int // most is 0 for no limit
}

func (m *meter) exceeded() bool { return m.most > 0 && m.read > m.most }

func (m *meter) Read(p []byte) (int, error) {
	if m.exceeded() {
		return 0, engine.ErrRowTooLarge
	}
	n, err := m.Conn.Read(p[:min(len(p), readAhead)])
	m.read += n
	return n, err
}

// readAhead is the most that the driver can have read of later rows.
const readAhead = 128 << 10
