export * from './address-guard';
export * from './dispatcher';
export * from './guarded-agent';
