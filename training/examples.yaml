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
