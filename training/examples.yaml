# Model-written and model-labelled examples, for what the corpus has little of: short entries,
# teams' own words for one job, stages of one product, tools, and other languages.
#
# Under each subject, every item is one job. Its entries do that job; entries of two items do not.
skills:
  release notes:
    - changelog-writer: Write a changelog from the commits since the last tag.
      release-notes: Summarise merged pull requests into notes for the next release.
      whats-new-drafter: Draft the "what's new" text for a version from its git history.
    - cut-release: Bump the version, tag the commit and publish the release.
      ship-version: Tag and publish a new version of the package.
    - release-rollback: Roll a bad release back to the previous version.
    - release-calendar: Plan release dates and code freezes for the quarter.
  meetings:
    - meeting-minutes: Turn a meeting transcript into minutes with decisions and action items.
      call-recap: Summarise a recorded call and list who agreed to do what.
      standup-digest: Condense the transcript of a stand-up into notes and follow-ups.
    - meeting-scheduler: Find a time that suits all attendees and book the meeting.
      find-a-slot: Check calendars for a free hour and send the invitation.
    - meeting-agenda: Prepare an agenda before a meeting.
  invoices:
    - invoice-parser: Extract vendor, dates and totals from invoice PDFs.
      bill-reader: Read a scanned supplier bill and return its line items and amounts.
      receipt-ocr: Pull the merchant, date and amount out of a photographed receipt.
    - invoice-create: Create an invoice for a customer from billable hours.
    - invoice-approve: Route an invoice to the right manager for approval.
    - invoice-chaser: Send reminders for overdue invoices.
      dunning-emails: Write to customers who have not paid on time.
  formatting:
    - format-python: Format Python files with black.
      format-rust: Format Rust code using rustfmt.
      prettier: Reformat JavaScript and CSS to the house style.
    - python-typecheck: Check Python types with mypy.
      tsc-check: Run the TypeScript compiler to find type errors.
    - python-profile: Profile slow Python code.
    - python-package: Build a Python wheel and upload it.
  translation:
    - translate-docs: Translate documentation into another language, keeping code blocks intact.
      localizer: Produce French, German or Spanish versions of help articles.
    - i18n-extract: Move hard-coded strings out of the source into message catalogues.
    - docs-proofread: Fix spelling and grammar in documentation.
      copy-editor: Correct typos, punctuation and awkward sentences in a draft.
    - docs-publish: Build the documentation site and publish it.
  slow queries:
    - sql-tuner: Speed up a slow SQL query by reading its plan and suggesting indexes.
      query-doctor: Diagnose why a database query takes so long, and rewrite it.
      postgres-explain: Interpret EXPLAIN ANALYZE output and make the Postgres query faster.
    - sql-writer: Write a SQL query from a question in plain English.
      ask-the-warehouse: Turn a business question into a query against the data warehouse.
    - db-backup: Take a backup of the database.
    - db-migration: Write a schema migration with a safe way back.
  lumen:
    - lumen-install: Install the Lumen platform and its command line on a new machine.
    - lumen-configure: Configure Lumen workspaces, roles and connections.
    - lumen-deploy: Deploy an application to the Lumen platform.
    - lumen-monitor: Monitor applications that run on the Lumen platform.
    - lumen-troubleshoot: Troubleshoot failing applications on the Lumen platform.
      lumen-debug: Find out why a Lumen app crashes or will not start.
    - lumen-upgrade: Upgrade the Lumen platform to a newer version.
  models:
    - atlas-data-prep: Prepare and tokenise a data set for training with Atlas.
    - atlas-train: Train a model with Atlas on a prepared data set.
    - atlas-evaluate: Evaluate a model trained with Atlas on a held-out data set.
    - atlas-export-onnx: Export a model trained with Atlas to ONNX.
      atlas-export-coreml: Export a model trained with Atlas to Core ML.
    - atlas-serve: Serve a model trained with Atlas behind an HTTP endpoint.
  specs:
    - spec-draft: Use when a feature is only an idea and needs a written specification
      prd-writer: Write a product requirements document from a rough feature idea.
    - spec-review: Use when a specification is written and needs a critical reading
    - spec-to-tasks: Use when a specification is agreed and must be broken into tasks
      ticket-splitter: Break an approved design into small tickets.
    - spec-implement: Use when the tasks of a specification are ready to be built
    - spec-archive: Use when a specification has shipped and should be filed away
  support:
    - ticket-triage: Classify incoming support tickets by topic and urgency, and route them.
      helpdesk-sorter: Label new customer requests and assign each to the right queue.
      inbox-router: Decide which team should handle a customer's message, and how soon.
    - ticket-reply: Draft a reply to a customer's support ticket.
      customer-responder: Write a friendly answer to a customer's complaint or question.
    - ticket-metrics: Report response times and backlog for the support team.
    - refund-handler: Issue a refund according to policy.
  hiring:
    - resume-screener: Score resumes against a job's requirements.
      cv-shortlist: Read applicants' CVs and pick those who fit the role.
    - job-ad-writer: Write a job advertisement for an open role.
      vacancy-posting: Draft the posting for a position that we are hiring for.
    - interview-questions: Prepare interview questions for a role.
    - offer-letter: Draft an offer letter for a chosen candidate.
    - resume-builder: Help someone write their own resume.
  cloud cost:
    - aws-cost-report: Break down last month's AWS bill and point out savings.
      gcp-spend-review: Analyse Google Cloud spending and recommend where to cut.
      finops-helper: Find waste in cloud bills, such as idle machines and oversized disks.
    - aws-iam-policy: Write a least-privilege AWS IAM policy.
    - aws-lambda-deploy: Deploy a function to AWS Lambda.
      cloud-functions-deploy: Deploy a function to Google Cloud Functions.
    - aws-vpc-design: Design subnets and routing for an AWS VPC.
  contracts:
    - contract-review: Review a contract and flag risky clauses.
      nda-checker: Check an NDA against our standard terms and mark what deviates.
      legal-redline: Read a vendor agreement and point out terms that we should not accept.
    - contract-draft: Draft a new contract from a template.
    - contract-sign: Send a contract out for electronic signature.
    - contract-renewals: List contracts that expire soon.
  accessibility:
    - a11y-audit: Audit a web page against WCAG and list the violations.
      accessibility-checker: Check a UI for contrast, labels and keyboard navigation problems.
    - seo-audit: Audit a web page for search ranking problems.
      search-visibility: Check titles, meta tags and links to see why a site ranks poorly.
    - license-audit: Audit dependencies for licences that we may not ship.
    - expense-audit: Audit expense claims against the travel policy.
  social:
    - tweet-writer: Write a post for X from an article or announcement.
      linkedin-post: Turn an announcement into a LinkedIn post.
      social-copy: Draft short promotional posts for our social channels.
    - social-schedule: Queue approved posts for publishing.
    - social-listening: Track what people say about the brand on social networks.
      mention-watch: Collect and summarise mentions of our product online.
    - press-release: Write a press release for journalists.
  commits:
    - commit-message: Write a commit message for the staged changes.
      conventional-commit: Describe the current diff as a Conventional Commits message.
    - merge-conflicts: Resolve git merge conflicts.
      rebase-rescue: Sort out conflicting changes during a rebase or merge.
    - git-bisect: Find the commit that introduced a bug.
    - git-cleanup: Delete merged and stale branches.
    - git-hooks: Set up pre-commit hooks.
  charts:
    - chart-maker: Make a chart from a table of numbers.
      plot-data: Visualise a CSV as a bar, line or scatter plot.
    - diagram-maker: Draw an architecture or flow diagram from a description.
      mermaid-diagrams: Produce flowcharts and sequence diagrams in Mermaid.
    - slide-maker: Make a slide deck from an outline.
      pitch-presentation: Build a PowerPoint presentation from notes.
    - logo-maker: Make a logo for a project.
  on-call:
    - postmortem-writer: Write a blameless postmortem after an outage.
      incident-retro: Document an incident's timeline, root cause and follow-up actions once it is over.
    - incident-declare: Open an incident, page the responders and create a channel.
    - incident-status-page: Post customer updates to the status page during an incident.
    - oncall-rota: Plan who is on call each week.
      pager-schedule: Build a fair rotation for pager duty.
  credentials:
    - rotate-keys: Rotate API keys and update the services that use them.
      credential-refresh: Replace expiring passwords and tokens without downtime.
    - secret-finder: Find passwords and tokens committed to a repository.
      leak-check: Search the code and its history for leaked credentials.
    - vault-setup: Set up a vault for storing secrets.
    - access-request: Request access to a system for a colleague.
  containers:
    - dockerfile-writer: Write a Dockerfile for an application.
      containerize: Package a service as a container image.
    - docker-prune: Free disk space by removing unused Docker images and volumes.
    - docker-network-debug: Work out why containers cannot reach each other.
    - helm-chart: Write a Helm chart for a service.
      k8s-manifests: Generate Kubernetes deployment and service manifests for an app.
  travel:
    - flight-search: Find flights between two cities.
      fare-finder: Look for the cheapest air tickets for given dates.
    - flight-checkin: Check in for a booked flight.
    - weather-now: Get the current weather and forecast for a place.
      forecast: Tell whether it will rain or shine in a city this week.
    - trip-itinerary: Plan a day-by-day itinerary for a trip.
  research:
    - paper-summary: Summarise a research paper's question, method and findings.
      arxiv-tldr: Give the gist of an arXiv article in a few paragraphs.
    - pubmed-search: Search PubMed for articles on a topic.
      scholar-lookup: Find academic papers about a subject on Google Scholar.
    - paper-writing: Write the sections of a research paper.
    - citation-format: Format references in APA, MLA or BibTeX.
  one outline:
    - api-first-design: Use when starting a service, before writing any service code
    - cost-aware-design: Use when choosing a service tier, before committing to a service budget
    - privacy-by-design: Use when a service will hold personal data, before collecting any
    - handing-over-work: Use when leaving a piece of work for someone else to carry on
    - estimating-work: Use when asked how long a piece of work will take
      effort-sizing: Estimate how many days a feature needs.
    - declining-work: Use when a piece of work is out of scope and must be turned down
  teams' prefixes:
    - payments-api-docs: Generate reference documentation for the payments REST API from its code.
      mobile-endpoint-reference: Document the backend's endpoints, parameters and responses.
      platform-openapi-writer: Produce an OpenAPI description of a service from its routes.
    - payments-api-mock: Start a mock of the payments REST API for local development.
    - payments-load-test: Load test the payments service with k6.
      search-stress-run: Put heavy traffic on a service and report latency and errors.
    - mobile-store-listing: Write the app store listing for the mobile app.
  onboarding:
    - repo-tour: Explain an unfamiliar codebase's structure to a newcomer.
      codebase-explainer: Give an overview of how a repository is organised and where to start.
    - dev-env-setup: Set up a laptop for development on this project.
      bootstrap-workstation: Install the tools and dependencies that a new engineer needs.
    - repo-create: Create a new repository from the company template.
    - repo-stats: Count commits and contributors in a repository.
  spanish and portuguese:
    - resumir-documento: Resume un documento largo en sus puntos principales.
      sintesis-de-textos: Crea un resumen breve de un informe o documento.
    - traducir-documento: Traduce un documento del español al inglés.
    - firmar-documento: Envía un documento para su firma electrónica.
    - gerar-fatura: Gera uma fatura para o cliente a partir do pedido.
      emitir-nota: Emite a fatura de um pedido e envia ao cliente.
    - cancelar-fatura: Cancela uma fatura já emitida para o cliente.
    - cadastrar-cliente: Cadastra um novo cliente no sistema.
  german and french:
    - urlaub-beantragen: Erstellt einen Urlaubsantrag und reicht ihn ein.
      urlaubsantrag: Hilft Mitarbeitern, freie Tage als Urlaub zu beantragen.
    - urlaub-genehmigen: Genehmigt einen Urlaubsantrag als Vorgesetzter.
    - reisekosten-abrechnen: Erstellt eine Reisekostenabrechnung und reicht sie ein.
    - corriger-texte: Corrige l'orthographe et la grammaire d'un texte.
      relecture: Relit un texte et corrige les fautes d'orthographe.
    - resumer-texte: Résume un texte en quelques phrases.
    - creer-compte: Crée un compte pour un nouvel utilisateur.
    - supprimer-compte: Supprime le compte d'un ancien utilisateur.
  chinese:
    - weekly-report: 根据本周的工作记录生成周报。
      zhoubao: 整理一周的工作内容，自动撰写工作周报。
      daily-report: 根据今天的工作记录生成日报。
    - stock-quote: 查询股票的实时行情和价格。
      a-share-price: 获取A股股票最新价格与涨跌幅。
    - stock-order: 提交股票的买入或卖出订单。
    - tianqi: 查询城市的实时天气和预报。
  japanese and korean:
    - gijiroku: 会議の文字起こしから議事録を作成します。
      kaigi-matome: 会議の内容を要約して議事録にまとめる。
    - kaigi-yoyaku: 会議室を予約して招待を送ります。
    - keihi: 領収書から経費精算を作成します。
    - mail-draft-ko: 업무 이메일 초안을 작성합니다.
      business-mail-ko: 거래처에 보낼 업무 이메일을 작성해 줍니다.
    - mail-sort-ko: 받은 이메일을 중요도에 따라 분류합니다.
  russian:
    - proverka-teksta: Проверяет текст на орфографические и грамматические ошибки.
      korrektor: Исправляет ошибки и опечатки в тексте.
    - perevod-teksta: Переводит текст на английский язык.
    - otchet-prodazh: Составляет отчёт о продажах за месяц.
      svodka-prodazh: Готовит еженедельный отчёт по продажам.
tools:
  orders:
    - get_order: Get an order by its id.
      fetch_order_details: Fetch the details of one order.
      get_order_by_number: Look up an order by its order number.
    - create_order: Create a new order.
      place_order: Place an order for a customer.
    - cancel_order: Cancel an order by its id.
    - get_warehouse: Get a warehouse by its id.
    - refund_payment: Refund a payment.
  chat:
    - send_channel_message: Send a message to a channel.
      send_direct_message: Send a direct message to a user.
      post_thread_reply: Post a message as a reply in a thread.
    - search_messages: Search messages by keyword.
      find_messages_from_user: Find the messages that a user wrote.
    - delete_message: Delete a message from a channel.
    - create_channel: Create a channel.
    - set_status: Set the user's status.
  tracker:
    - update_task_title: Update the title of a task.
      update_task_due_date: Update the due date of a task.
      set_task_priority: Set the priority of a task.
    - list_open_tasks: List the open tasks in a project.
      list_overdue_tasks: List tasks that are past their due date.
      list_my_tasks: List the tasks assigned to the current user.
    - delete_task: Delete a task.
    - update_billing_address: Update the billing address of the account.
    - list_webhooks: List the webhooks in a project.
  search:
    - search_web: Search the web for a query.
      search_news: Search recent news articles for a query.
      search_images: Search the web for images.
    - fetch_url: Fetch a web page and return its text.
      read_webpage: Download the page at a URL as Markdown.
    - take_screenshot: Take a screenshot of a web page.
    - clear_cookies: Clear the browser's cookies.
  storage:
    - storage_bucket_list: List all storage buckets in a project. Returns names and regions.
      storage_bucket_get: Get the details of a storage bucket in a project.
    - storage_bucket_create: Create a storage bucket in a project.
    - storage_bucket_delete: Delete a storage bucket in a project.
    - dns_zone_list: List all DNS zones in a project. Returns names and records.
      dns_record_list: List the records of a DNS zone in a project.
    - billing_budget_list: List all budgets in a project. Returns names and amounts.
  reports:
    - export_report_csv: Export a report as CSV.
      export_report_pdf: Export a report as a PDF file.
      download_report_xlsx: Download a report as an Excel workbook.
    - schedule_report: Schedule a report to run regularly.
    - share_report: Share a report with another user.
    - get_daily_sales: Get sales totals for a day.
      get_monthly_sales: Get sales totals for a month.
    - get_server_time: Get the server's current time.
  contacts:
    - find_contact_by_email: Find a contact by email address.
      find_contact_by_phone: Find a contact by phone number.
      lookup_person: Look a person up in the address book by name.
    - add_contact: Add a contact to the address book.
      create_contacts_batch: Create several contacts at once.
    - merge_contacts: Merge two contacts into one.
    - find_free_room: Find a free meeting room.
  builds:
    - get_build: Get a build by its id.
      get_build_log: Get the log of a build.
      get_build_timing: Get how long each step of a build took.
    - start_build: Start a build of a branch.
      retry_build: Run a failed build again.
    - get_current_user: Get the signed-in user.
      whoami: Return the profile of the authenticated account.
    - delete_cache: Delete a project's build cache.
# Added where the first round of training was weak.
second round:
  skills:
    one verb for many things:
      - create-warehouse: Create a warehouse in the logistics portal.
      - create-supplier: Create a supplier in the logistics portal.
        register-vendor: Register a new supplier so that we can order from them.
      - create-shipment: Create a shipment in the logistics portal.
      - delete-shipment: Delete a shipment in the logistics portal.
      - approve-shipment: Approve a shipment in the logistics portal.
      - list-teachers: List the teachers of a school.
      - list-classrooms: List the classrooms of a school.
    one verb for many systems:
      - backup-sqlite: Back up a SQLite database.
        backup-mariadb: Back up a MariaDB database.
      - notify-slack: Send a notification to Slack.
        notify-teams: Send a notification to Microsoft Teams.
        discord-ping: Post an alert in a Discord channel.
      - lint-ruby: Lint Ruby code.
        lint-php: Lint PHP code.
      - upload-s3: Upload a file to S3.
        upload-gcs: Upload a file to GCS.
    levels and copies:
      - math-tutor-basic: Explain arithmetic problems step by step to a young pupil.
        math-tutor-expert: Explain hard mathematics problems step by step to a graduate.
      - menu-planner: Plan a week of dinners for a family.
        menu-planner-new: Choose the family's evening meals for the week and list what to buy.
      - code-review-quick: Give a pull request a fast review for obvious bugs.
        code-review-deep: Review a pull request thoroughly for bugs, design and tests.
      - math-worksheet-print: Print a mathematics worksheet.
    household:
      - unclog-drain: Clear a blocked kitchen sink.
        sink-rescue: Get the water flowing again when the drain of a sink is clogged.
      - paint-kitchen: Paint the walls of a kitchen.
      - bike-chain: Put a slipped chain back on a bicycle.
        chain-refit: Refit the chain when it comes off a bike's gears.
      - bike-sell: Write an advertisement to sell a used bicycle.
      - wake-up-call: Arrange a wake-up call for a hotel guest.
        morning-alarm: Schedule a phone call that wakes a guest at the time they ask for.
    italian and dutch:
      - blocca-carta: Blocca la carta del cliente in banca.
      - attiva-carta: Attiva la carta del cliente in banca.
      - prenota-tavolo: Prenota un tavolo al ristorante.
        riserva-cena: Riserva un tavolo per la cena in un ristorante.
      - annulla-tavolo: Annulla un tavolo al ristorante.
      - start-dienst: Start de dienst van een medewerker.
      - wijzig-dienst: Wijzig de dienst van een medewerker.
    a product's stages:
      - harbor-campaign-plan: Plan a Harbor marketing campaign, with its goals, audience and budget. Use when starting a Harbor campaign, before any asset exists.
      - harbor-campaign-build: Build a Harbor marketing campaign from its plan, with emails, segments and landing pages. Use when a Harbor campaign has an approved plan.
      - harbor-campaign-launch: Launch a Harbor marketing campaign and watch its first hours. Use when a Harbor campaign is built and has passed review.
      - harbor-campaign-report: Report on a finished Harbor marketing campaign. Use when asked how a Harbor campaign performed against its goals.
        campaign-results: Work out how well a marketing push did. Pulls opens, clicks, sign-ups and spend, compares them with the targets and writes a short summary.
      - harbor-campaign-archive: Archive a Harbor marketing campaign and its assets. Use when a Harbor campaign is over and reported.
    a library's parts:
      - quill-orm-core: Quill ORM fundamentals for TypeScript. Use when defining Quill models, fields and relations.
      - quill-orm-migrations: Quill ORM migrations for TypeScript. Use when generating, editing or reverting Quill migrations.
      - quill-orm-plugins: Quill ORM plugins for TypeScript. Use when writing or installing a Quill plugin.
      - quill-orm-testing: Quill ORM testing for TypeScript. Use when writing fixtures and tests for Quill models.
      - quill-orm-postgres: Connect Quill ORM to PostgreSQL. Use when configuring the Quill driver, pool and TLS for PostgreSQL.
        quill-orm-mysql: Connect Quill ORM to MySQL. Use when configuring the Quill driver, pool and TLS for MySQL.
    teams that did not meet:
      - leaver-checklist: Offboard an employee on their last day. Disables their accounts, collects the laptop, hands over their documents and tells payroll. Use when someone leaves the company.
        contractor-exit: Close out a contractor whose engagement has ended. Revokes logins and badges, recovers equipment and transfers their files. Use when a contract is over or a vendor's staff roll off.
        deprovision-staff: Remove a departing colleague from our systems. Use when HR reports a resignation, and access, devices and ownership all need to be taken back.
      - new-starter: Onboard an employee on their first day. Creates their accounts, orders a laptop and books the introductions. Use when someone joins the company.
      - capacity-forecast: Project how much compute the platform will need next quarter from traffic growth and current headroom. Use when planning hardware or reservations.
        storage-runway: Estimate when the clusters will run out of disk and memory at the present rate of growth, and how much to add. Use before budget planning.
      - vendor-questionnaire: Answer a customer's security questionnaire from our policies and past answers. Use when sales forwards a spreadsheet of compliance questions.
        rfp-security-answers: Fill in the security section of a request for proposal, reusing approved responses and flagging what needs an expert. Use when a prospect sends due diligence forms.
    more teams that did not meet:
      - grafana-board: Build a Grafana dashboard for a service, with panels for traffic, errors and latency. Use when a team wants graphs of how its service is doing.
        datadog-screens: Put together a Datadog view of an application's key metrics. Use when someone asks for charts to watch during a launch.
      - alert-tuning: Cut noisy pages by reviewing which alerts fired and adjusting their thresholds. Use when the on-call engineer is woken for nothing.
      - nps-themes: Group the free-text answers of the quarterly NPS survey into themes, with counts and quotes. Use when product asks what customers are saying.
        app-review-insights: Read recent App Store and Play reviews and summarise the recurring complaints and requests. Use to learn what users like and dislike.
        voice-of-customer: Turn a pile of feedback from interviews and tickets into a ranked list of pain points. Use before roadmap planning.
      - survey-builder: Write the questions for a customer survey and set it up. Use when we want to ask customers something new.
      - roadmap-update: Update the product roadmap with the quarter's priorities. Use after planning.
    a company's databases:
      - restore-from-backup: Restore a production database from last night's backup. Picks the snapshot, brings up a copy, checks row counts and swaps it in. Use when data was lost or corrupted.
        pitr-recovery: Roll the orders cluster back to a point in time. Use this when someone has dropped a table or a bad job overwrote records, and you need the data as it was. Replays the write-ahead log and verifies the result.
        undo-data-loss: Recover deleted rows in the CRM store from its nightly dumps. Finds the right dump, loads it aside and copies back what is missing. Use after an accidental delete.
      - db-user-grant: Give an engineer or a service read access to a database. Creates the role, stores the password and records the approval. Use when someone asks to query production.
        warehouse-permissions: Add an analyst to the right Snowflake roles so that they can see a schema. Use this when a query fails with "not authorised" or a new hire needs data access.
      - replica-lag: Find out why a read replica has fallen behind its primary. Use when the lag alert fires or users see stale data.
    a company's deployments:
      - rollback-web: Roll the storefront back to the previous release. Finds the last good build, redeploys it and confirms that errors drop. Use when a deploy breaks the site.
        revert-deploy: Undo a bad deployment of a backend service in Argo CD. Use this when error rates jump after a rollout and the fastest fix is going back to the old version.
        backout-change: Put the billing application back on its last known good version. Stops the rollout, restores the earlier image and tells the channel. Use when a release has to be withdrawn.
      - hotfix-branch: Prepare an urgent fix outside the normal release train. Branches from the release tag, cherry-picks the fix and asks for an expedited review.
      - deploy-freeze: Announce and enforce a deployment freeze over a holiday. Use when no changes may go out.
      - preview-url: Spin up a temporary copy of the app for a pull request and post its address. Use when a reviewer wants to click through a change.
        ephemeral-stack: Create a short-lived environment from a feature branch, so that designers and testers can try it before it merges.
    a company's scaffolding:
      - new-go-service: Start a new Go microservice from the platform template. Creates the repository, pipeline, health checks and dashboards. Use when a team needs a new backend.
        java-app-starter: Bootstrap a Spring application with our standard layout, build and CI. Use this when someone says they are kicking off a new service.
        project-skeleton: Generate the boilerplate for a fresh Python API, wired into our logging, config and deploy tooling. Use at the start of a greenfield project.
      - service-sunset: Decommission a service that is no longer needed. Drains its traffic, archives the repository and deletes its infrastructure. Use when a system is being retired.
        teardown-legacy-app: Shut an old application down for good. Use this when nothing calls it any more, and its servers, DNS records and alerts should go.
      - service-catalog-entry: Register a service's owner, tier and runbook in the catalogue.
    a company's customers:
      - churn-risk: List the accounts most likely to cancel, from falling usage, open complaints and renewal dates. Use when customer success plans its week.
        at-risk-customers: Spot subscribers who show signs of leaving. Scores each on logins, tickets and late payments, and ranks them for outreach. Use this before renewal season.
        retention-watchlist: Build a watchlist of enterprise clients whose health is slipping, with the reason for each. Use when an account manager asks who needs attention.
      - winback-email: Write an email that invites a cancelled customer to return, with a suitable offer.
      - call-prep: Prepare a one-page brief before a customer call, with their history, open deals and recent issues. Use when a meeting with a client is coming up.
        account-briefing: Pull together what we know about a company from the CRM and the news ahead of a sales visit. Use this when a rep asks for background.
      - quote-builder: Build a price quote for a prospect, with discounts that policy allows.
    a company's finance:
      - bank-reconciliation: Match the bank statement against the ledger and list what does not agree. Use when the balances differ.
        stripe-payout-match: Tie Stripe payouts to the orders and fees behind them, and flag anything unexplained. Use this when finance cannot account for a deposit.
        settlement-check: Compare the acquirer's daily settlement file with our transaction records, and report missing or duplicated items. Use when totals are off.
      - budget-forecast: Project a department's spending to the end of the year from actuals and commitments. Use in quarterly planning.
        spend-outlook: Estimate where costs will land against budget over the coming months. Use this when a manager asks whether they will overspend.
      - purchase-order: Raise a purchase order and send it for approval.
      - payroll-run: Run the monthly payroll and produce the bank file.
    a company's pipelines:
      - ci-failure-helper: Work out why a GitHub Actions run failed. Reads the job output, finds the first real error and suggests a fix. Use when a pull request's checks are red.
        jenkins-doctor: Diagnose a broken Jenkins build. Use this when a job that used to pass now fails and nobody knows which step or change is to blame.
        red-pipeline: Investigate a failing GitLab pipeline and say whether the code, the runner or a dependency is at fault. Use when main is broken.
      - ci-speedup: Make a slow build faster with caching, parallel jobs and fewer steps. Use when developers wait too long for checks.
        build-time-diet: Cut the minutes that our pipeline takes. Profiles each stage and proposes what to cache, split or drop.
      - ci-runner-setup: Add a self-hosted runner to the build fleet.
    a company's data:
      - data-quality-check: Check a table for nulls, duplicates, and values out of range before it is published. Use when a data set looks wrong or is new.
        feed-validator: Validate a partner's nightly CSV against the expected columns, types and counts. Use this before loading a file, or when downstream numbers seem off.
        dataset-sanity: Run sanity tests on training data, such as missing fields, repeated rows and odd distributions, and report what fails.
      - mask-pii: Replace names, emails and card numbers in a data set with fake values. Use before sharing production data with a vendor or a developer.
        anonymise-export: Scrub personal details out of a customer extract so that it is safe to hand over. Use this when analysts outside the team need real-looking records.
      - data-lineage: Trace which jobs and tables feed a dashboard.
      - airflow-dag: Write an Airflow DAG for a new scheduled job.
    a company's writing:
      - adr-writer: Record an architecture decision, with its context, the options and the consequences. Use when the team has settled a technical choice.
        decision-log: Write up why we chose one approach over the others, in our standard format. Use this after a design discussion so that the reasoning is not lost.
      - runbook-author: Write a runbook for an alert, with checks, fixes and whom to call. Use when a new alert has no instructions.
        ops-playbook: Document step by step how the on-call engineer should handle a known failure. Use this when the procedure only lives in someone's head.
        sop-writer: Turn an operator's notes into a standard operating procedure that anyone on the team can follow.
      - wiki-cleanup: Find stale and duplicated wiki pages and propose which to archive.
      - all-hands-slides: Prepare the slides for the company's all-hands meeting.
    a company's caches and networks:
      - cdn-purge: Purge pages or assets from the CDN. Use when visitors still see an old image or price after a change.
        flush-edge-cache: Invalidate cached content in Fastly by URL or tag, and confirm that the fresh version is served. Use this when an update is not showing up.
        cloudfront-invalidate: Force CloudFront to drop stale files for the marketing site after a publish.
      - dns-change: Add or change a DNS record through the infrastructure repository. Use when a team needs a new hostname.
        subdomain-request: Point a new subdomain at a service. Edits the zone file, opens the pull request and checks that the name resolves.
      - cdn-cost: Explain the CDN's bandwidth bill.
      - block-ip: Block an abusive address range at the firewall. Use during scraping or a flood of requests.
        waf-deny-rule: Stop hostile traffic by adding a rule to the web application firewall. Use this when bots hammer an endpoint.
    a company's people:
      - performance-review: Draft an employee's annual review from their goals, work and peer feedback. Use when a manager has reviews due.
        appraisal-helper: Help a team lead write a fair half-year appraisal, with examples and growth areas. Use this during the review cycle.
      - one-on-one-prep: Suggest topics for a manager's weekly talk with a report.
      - policy-answers: Answer staff questions on leave, benefits and expenses from the handbook, with a link to the rule. Use when someone asks what they are entitled to.
        ask-hr: Look up what company policy says about holidays, sick pay or remote work. Use this when an employee has a people question.
        handbook-bot: Explain our internal rules to colleagues in plain words, quoting the relevant section.
      - salary-bands: Benchmark salary bands against market data.
    a company's front ends:
      - bundle-size: Shrink the web app's JavaScript bundle. Finds heavy imports, splits routes and checks the result against the budget. Use when pages load slowly.
        page-speed-fix: Improve the checkout's load time and Core Web Vitals. Use this when Lighthouse scores drop or customers complain that the site is sluggish.
      - new-component: Add a React component to the design system, with its styles, story and tests. Use when a designer hands over a new element.
        ui-widget-scaffold: Create the files for a reusable Vue widget in the admin app, following our conventions. Use this when building a new piece of interface.
      - dark-mode: Add dark theme support to a screen.
      - crash-triage-ios: Investigate a spike of crashes in the iOS app. Symbolicates the reports, finds the release that caused it and names an owner.
        android-anr: Look into why the Android app is crashing or freezing for users, from Crashlytics traces. Use this when the crash-free rate falls.
    a company's shops:
      - stock-reorder: Work out which products will run out and how many to order from each supplier. Use in the weekly purchasing run.
        replenishment-plan: Suggest restocking quantities for a warehouse from sales velocity and lead times. Use this when shelves are getting low.
      - stock-count: Organise a physical count of a warehouse and record the differences.
      - product-copy: Write the title and description for a product page from its specifications. Use when new items have no text.
        sku-descriptions: Generate shopper-friendly blurbs and bullet points for catalogue items in our tone of voice. Use this when a supplier sends only raw attributes.
      - product-photos: Crop and resize product photographs for the site.
      - price-watch: Check competitors' prices for our top products and flag where we are undercut.
        rival-pricing: Compare what other shops charge for the same items, and list the biggest gaps. Use this before a pricing meeting.
    a company's upkeep:
      - bump-packages: Update a repository's npm packages to their latest versions, fix what breaks and open a pull request. Use when dependencies are out of date.
        gradle-refresh: Bring a JVM service's libraries up to date. Use this for routine maintenance, or when Renovate's pull requests have piled up.
        python-deps-upgrade: Upgrade pinned Python requirements one group at a time, running the tests after each.
      - dead-code: Find and delete functions, files and endpoints that nothing uses. Use when a codebase needs tidying.
        unused-sweep: Remove leftover modules and exports that are never imported. Use this after a large refactoring.
      - add-unit-tests: Write unit tests for code that has none, covering the main paths and edge cases. Use when coverage is too low to merge.
        coverage-booster: Raise a module's test coverage by generating the missing cases. Use this when the coverage gate fails.
      - todo-report: List the TODO comments in a repository by age and author.
    a company's machines:
      - disk-full: Free space on a server whose disk is nearly full. Finds the largest files, rotates or removes what is safe and grows the volume if needed. Use when the disk alert fires.
        volume-cleanup: Reclaim storage on the build agents. Use this when jobs fail with "no space left on device".
      - scale-up: Add capacity to a service ahead of a traffic peak, by raising replicas and limits. Use before a sale or a launch.
        peak-readiness-scaling: Pre-warm and enlarge the checkout fleet for Black Friday. Use this when marketing expects a surge of visitors.
      - os-patching: Apply operating system updates to the fleet in waves, rebooting each host safely. Use in the monthly maintenance window.
        server-updates: Roll out the latest security patches to our Windows machines and report any that failed.
      - laptop-order: Order a laptop for an employee.
      - vpn-help: Help a colleague who cannot connect to the VPN.
    a company's planning:
      - sprint-planning: Fill the next sprint from the backlog according to priority and the team's availability. Use at the start of an iteration.
        iteration-scope: Propose which tickets the squad can commit to for the coming two weeks, given its velocity and holidays.
      - bug-report: File a well-formed bug in Jira, with steps, expected and actual results. Use when someone describes a defect in chat.
        raise-defect: Turn a tester's notes and screenshots into a Linear issue that engineers can reproduce. Use this when something is found broken.
        log-an-issue: Open a GitHub issue for a problem, after checking for duplicates, with the right template and labels.
      - retro-facilitator: Run a team retrospective and collect its actions.
      - okr-drafting: Draft a team's objectives and key results for the quarter.
        quarterly-goals: Help a lead set measurable goals for the next three months that support the company's strategy.
    a company's models:
      - retrain-ranker: Retrain the search ranking model on fresh clicks, evaluate it and register the new version. Use when its quality has drifted.
        fraud-model-refresh: Refit the fraud classifier with the latest labelled transactions, and compare it with the one in production. Use this monthly or when precision falls.
        recs-training-run: Kick off a new training of the recommendation model with recent data and publish the artefact if it beats the baseline.
      - label-data: Set up a labelling task for annotators, with guidelines and quality checks.
      - gpu-quota: Request more GPU quota for a team.
      - model-card: Write a model card that describes a model's data, use and limits.
      - customer-notice: Write the message that tells customers about planned maintenance, with the time and what will be unavailable.
        downtime-announcement: Draft an email and banner warning users of an upcoming service window. Use this a week before scheduled work.
    short jobs in other words:
      - shrink-images: Compress pictures so that they take less space.
        photo-optimizer: Reduce the file size of JPEG and PNG images.
      - caption-images: Write captions for pictures.
      - transcribe-audio: Turn a recording into text.
        speech-to-text: Write out what is said in an audio file.
      - read-aloud: Turn text into speech.
      - merge-pdfs: Combine several PDFs into one.
        pdf-joiner: Join PDF files into a single document.
      - split-pdf: Split a PDF into pages.
      - dedupe-contacts: Remove duplicate entries from an address book.
        contact-merger: Find people who are listed twice in the contacts and combine them.
    more short jobs:
      - password-reset: Reset a user's forgotten password.
        locked-out: Help someone who cannot remember their password to sign in again.
      - password-policy: Write the rules for strong passwords.
      - book-room: Reserve a meeting room.
        room-finder: Find and book a free conference room.
      - currency-convert: Convert an amount between currencies.
        fx-calculator: Work out what a sum is worth in another currency at today's rate.
      - compress-js: Compress JavaScript files.
        compress-svg: Compress SVG files.
      - track-package: Tell where a parcel is from its tracking number.
        shipment-status: Look up the delivery status of a package.
      - print-label: Print a shipping label for a parcel.
  tools:
    a server's resources:
      - cloud_queue_list: List the queues in an account.
        cloud_queue_details: Get the details of a queue in an account.
      - cloud_certificate_list: List the certificates in an account.
        cloud_certificate_get: Get one certificate in an account.
      - cloud_certificate_import: Import a certificate into an account.
        cloud_certificate_create: Create a certificate in an account.
      - cloud_region_list: List the regions that an account may use.
      - cloud_speech_recognize: Recognise the speech in an audio file.
    a library:
      - list_authors: List the authors in the library.
      - list_branches: List the branches of the library.
      - get_loan_status: Get the status of a loan.
        get_loan_history: Get the history of a loan.
        get_loan_fees: Get the fees owed on a loan.
      - renew_loan: Renew a loan.
      - reserve_book: Reserve a book.
