# MySQL 8.4 and MariaDB. The tests start their own throwaway servers.
if [ ! -x /usr/sbin/mariadbd ] || ! command -v mariadb-install-db >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mariadb-server-core mariadb-client-core
fi
conda_tool mysql mysqld 'mysql-server=8.4'
export WEIR_TEST_MYSQL="$WEIR_TOOLS/mysql/bin/mysqld" PATH="$PATH:/usr/sbin"
