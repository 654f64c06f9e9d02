// The native methods of Host.java. Any error ends the process.
#include <duckdb.h>
#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

int32_t duckdb_register_static_extensions(void);

static duckdb_database database;

static void fail(const char *message) {
	fprintf(stderr, "%s\n", message);
	_Exit(1);
}

JNIEXPORT jlong JNICALL Java_Host_query(JNIEnv *env, jclass class, jstring sql) {
	const char *text = (*env)->GetStringUTFChars(env, sql, NULL);
	duckdb_connection connection;
	duckdb_result result;
	if (duckdb_connect(database, &connection) != DuckDBSuccess) {
		fail("cannot connect");
	}
	if (duckdb_query(connection, text, &result) != DuckDBSuccess) {
		fail(duckdb_result_error(&result));
	}
	jlong first = duckdb_value_int64(&result, 0, 0);
	duckdb_destroy_result(&result);
	duckdb_disconnect(&connection);
	(*env)->ReleaseStringUTFChars(env, sql, text);
	return first;
}

JNIEXPORT void JNICALL Java_Host_open(JNIEnv *env, jclass class, jstring sql) {
	duckdb_config config;
	char *error;
	duckdb_register_static_extensions();
	duckdb_create_config(&config);
	duckdb_set_config(config, "allow_unsigned_extensions", "true");
	duckdb_set_config(config, "autoinstall_known_extensions", "false");
	if (duckdb_open_ext(NULL, &database, config, &error) != DuckDBSuccess) {
		fail(error);
	}
	duckdb_destroy_config(&config);
	Java_Host_query(env, class, sql);
}
