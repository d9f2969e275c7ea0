/** Imports go one way, between files and between folders. An import of a type counts. */
export default {
  forbidden: ['module', 'folder'].map((scope) => ({
    name: `no-${scope}-cycle`,
    severity: 'error',
    scope,
    from: {},
    to: { circular: true },
  })),
  options: {
    includeOnly: '^(apps|libs|tools)/',
    exclude: ['\\.test\\.tsx?$', '/generated/', '/src/testing/'],
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.base.json' },
  },
};
