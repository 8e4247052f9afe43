/** FORM=fixed selects an agent's twin, which has the fix. */
export const FIXED = process.env.FORM === 'fixed';
