export * from './databases';
export * from './eventually';
export * from './free-port';
export * from './postgres/start-postgres';
export * from './scratch';
export * from './service-process';
