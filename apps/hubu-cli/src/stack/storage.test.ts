import { resolve } from 'node:path';
import { scratchFolder } from '@hubu/testing';
import { rememberStorage, withStorage } from './storage';

test('a home remembers where its data is, until the shell says otherwise', () => {
  const home = scratchFolder();
  rememberStorage(home, {
    HUBU_DB_PATH: 'books.sqlite3',
    GONGBU_S3_URL: 'https://bucket.test',
    GONGBU_S3_SECRET_ACCESS_KEY: 'first',
    GONGBU_LOG_LEVEL: 'debug',
    OTHER_DATABASE_URL: "another program's",
  });
  rememberStorage(home, {});
  expect(withStorage(home, {})).toEqual({
    HUBU_DB_PATH: resolve('books.sqlite3'),
    GONGBU_S3_URL: 'https://bucket.test',
    GONGBU_S3_SECRET_ACCESS_KEY: 'first',
  });

  rememberStorage(home, { HUBU_DB_PATH: '', GONGBU_S3_SECRET_ACCESS_KEY_FILE: '/run/second' });
  expect(withStorage(home, {})).toEqual({
    GONGBU_S3_URL: 'https://bucket.test',
    GONGBU_S3_SECRET_ACCESS_KEY_FILE: '/run/second',
  });
});
