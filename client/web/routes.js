/** Every view: its address, who may open it, its module in views/, and its place in the menu. */

/**
 * @typedef {object} Route
 * @property {string} path A part that starts with ":" is a parameter.
 * @property {string} view A module whose default export is a View.
 * @property {string[]} roles
 * @property {[string, string]} [menu] Its section and its label.
 */

/** @typedef {(address: { params: Record<string, string>, query: Record<string, string> }) => Promise<HTMLElement>} View */

const RESEARCHERS = ['manager', 'member'];
const JOB_READERS = [...RESEARCHERS, 'admin', 'auditor'];
const USERS = ['admin', 'reviewer', 'auditor', 'manager', 'member', 'provider'];
const REVIEWERS = ['reviewer', 'admin', 'auditor'];
const OVERSEERS = ['admin', 'auditor'];
const ANYONE = [...USERS, 'applicant', 'public'];

/** The menu's sections, in order. */
export const SECTIONS = ['Work', 'Review', 'Programme', 'Money', 'Audit', 'The pool', 'You'];

/** @type {Route[]} The first that fits the address and the role is taken. */
export const ROUTES = [
  // Administrators' dashboards
  { path: '/', view: 'dashboard', roles: ['admin', 'auditor'], menu: ['Work', 'Overview'] },
  { path: '/subsidy', view: 'subsidy', roles: ['admin', 'auditor', 'reviewer'], menu: ['Money', 'Subsidy'] },
  { path: '/funds', view: 'funds', roles: ['admin', 'auditor'], menu: ['Money', 'Funds'] },
  { path: '/funds/:id', view: 'fund', roles: ['admin', 'auditor'] },

  // Researchers
  { path: '/', view: 'overview', roles: RESEARCHERS, menu: ['Work', 'Overview'] },
  { path: '/submit', view: 'submit', roles: RESEARCHERS, menu: ['Work', 'Submit a job'] },
  { path: '/jobs', view: 'jobs', roles: JOB_READERS, menu: ['Work', 'Jobs'] },
  { path: '/jobs/:id', view: 'job', roles: JOB_READERS },
  { path: '/quotas', view: 'quotas', roles: JOB_READERS, menu: ['Work', 'Quotas'] },
  { path: '/quotas/:id', view: 'quota', roles: JOB_READERS },
  { path: '/reservations', view: 'reservations', roles: JOB_READERS, menu: ['Work', 'Reservations'] },
  { path: '/reserve', view: 'reserve', roles: ['manager'] },
  { path: '/reservations/:id', view: 'reservation', roles: JOB_READERS },
  { path: '/team', view: 'team', roles: ['manager'], menu: ['Work', 'Team'] },
  { path: '/statements', view: 'statements', roles: [...JOB_READERS, 'provider'], menu: ['Money', 'Statements'] },
  { path: '/statements/:period/:tenant/:provider', view: 'statement', roles: [...JOB_READERS, 'provider'] },
  { path: '/charges', view: 'charges', roles: [...JOB_READERS, 'provider'], menu: ['Money', 'Charges'] },
  { path: '/disputes', view: 'disputes', roles: [...JOB_READERS, 'provider'], menu: ['Money', 'Disputes'] },
  { path: '/disputes/:id', view: 'dispute', roles: [...JOB_READERS, 'provider'] },
  { path: '/notices', view: 'notices', roles: [...JOB_READERS, 'provider'], menu: ['You', 'Notices'] },

  // Administration
  { path: '/tenants', view: 'tenants', roles: OVERSEERS, menu: ['Programme', 'Tenants'] },
  { path: '/tenants/:id', view: 'tenant', roles: OVERSEERS },
  { path: '/users', view: 'users', roles: OVERSEERS, menu: ['Programme', 'Users'] },
  { path: '/users/:id', view: 'user', roles: [...OVERSEERS, 'manager'] },
  { path: '/providers', view: 'providers', roles: OVERSEERS, menu: ['Programme', 'Providers'] },
  { path: '/providers/:id', view: 'provider', roles: OVERSEERS },
  { path: '/rates', view: 'rates', roles: OVERSEERS, menu: ['Programme', 'Rates'] },
  { path: '/policy', view: 'policy', roles: OVERSEERS, menu: ['Programme', 'Policy'] },
  { path: '/flags', view: 'flags', roles: [...OVERSEERS, 'provider'], menu: ['Money', 'Flags'] },
  { path: '/months', view: 'months', roles: OVERSEERS, menu: ['Money', 'Months'] },

  // Registrations and applications
  { path: '/', view: 'review', roles: ['reviewer'], menu: ['Review', 'Waiting for you'] },
  { path: '/', view: 'registration', roles: ['applicant'], menu: ['You', 'Your registration'] },
  { path: '/register', view: 'register', roles: ['public'], menu: ['You', 'Register'] },
  { path: '/applications', view: 'applications', roles: ['manager', 'member'], menu: ['Work', 'Applications'] },
  { path: '/applications', view: 'applications', roles: REVIEWERS, menu: ['Review', 'Applications'] },
  { path: '/applications/new', view: 'application-new', roles: ['manager'] },
  { path: '/applications/:id', view: 'application', roles: [...REVIEWERS, 'manager', 'member'] },
  { path: '/applications/:id/revise', view: 'application-revise', roles: ['manager'] },
  { path: '/registrations', view: 'registrations', roles: REVIEWERS, menu: ['Review', 'Registrations'] },
  { path: '/registrations/:id', view: 'registration', roles: [...REVIEWERS, 'manager', 'applicant'] },
  { path: '/registrations/:id/amend', view: 'registration-amend', roles: ['manager', 'applicant'] },
  { path: '/import', view: 'import', roles: ['admin'], menu: ['Programme', 'Import'] },

  // Reviewers, providers and auditors
  { path: '/', view: 'provider-home', roles: ['provider'], menu: ['Work', 'Overview'] },
  { path: '/attempts', view: 'attempts', roles: ['provider'], menu: ['Work', 'Attempts'] },
  { path: '/attempts/:provider', view: 'attempts', roles: ['admin', 'auditor', 'provider'] },
  { path: '/reservations', view: 'reservations', roles: ['provider'], menu: ['Work', 'Reservations'] },
  { path: '/reservations/:id', view: 'reservation', roles: ['provider'] },
  { path: '/clusters/:provider/:cluster', view: 'cluster', roles: ['admin', 'auditor', 'provider'] },
  { path: '/claims', view: 'claims', roles: ['admin', 'auditor', 'provider'], menu: ['Money', 'Claims'] },
  { path: '/claims/:provider/:quarter', view: 'claim', roles: ['admin', 'auditor', 'provider'] },
  { path: '/exports', view: 'exports', roles: USERS.filter((role) => role !== 'reviewer'), menu: ['Money', 'Exports'] },
  { path: '/ledger', view: 'ledger', roles: ['admin', 'auditor'], menu: ['Audit', 'Ledger'] },
  { path: '/ledger/:entry', view: 'entry', roles: ['admin', 'auditor'] },

  // Anyone
  { path: '/', view: 'welcome', roles: ANYONE },
  { path: '/prices', view: 'prices', roles: ANYONE, menu: ['The pool', 'Prices'] },
  { path: '/capacity', view: 'capacity', roles: ANYONE, menu: ['The pool', 'Capacity'] },
  { path: '/clusters', view: 'clusters', roles: JOB_READERS, menu: ['The pool', 'Clusters'] },
  { path: '/estimate', view: 'estimate', roles: ANYONE, menu: ['The pool', 'Estimator'] },
  { path: '/awards', view: 'awards', roles: ANYONE, menu: ['The pool', 'Awards'] },

  // Signing in
  { path: '/devices', view: 'devices', roles: [...USERS, 'applicant'], menu: ['You', 'Devices'] },
  { path: '/join', view: 'join', roles: ANYONE },
  { path: '/join/:code', view: 'join', roles: ANYONE },
];
