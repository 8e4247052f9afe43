import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'smart'],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { ignores: ['reports/**'], languageOptions: { globals: globals.node } },
  { files: ['reports/**'], languageOptions: { globals: globals.browser } },
  { files: ['**/testdata/**', '**/*{.,_}test.*'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
